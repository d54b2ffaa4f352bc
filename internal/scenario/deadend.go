package scenario

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// A deadEnd is a Pending pod and what stands in its way on the nodes it came closest to.
type deadEnd struct {
	*tracer
	scheduler.Obstacle
	member   *member
	want     want
	refusals []scheduler.Refusal
	closest  int
}

// explain returns a sentence in the user's terms, less its full stop.
func (d *deadEnd) explain() string {
	refusal := d.refusals[d.closest]
	switch refusal.Filter {
	case scheduler.FilterAntiAffinity, scheduler.FilterRepelled:
		return d.avoidance() + d.runnerUp()
	case scheduler.FilterHostPort:
		return d.sayf("host port %s is taken on %s, by %s", d.Subject, d.usable(), d.blocker())
	case scheduler.FilterResources:
		return d.shortage()
	case scheduler.FilterVolume:
		return d.storage() + d.runnerUp()
	case scheduler.FilterSpreadLabel:
		return d.sayf("it must spread over %s, and no node that it could use has that label", d.Subject)
	case scheduler.FilterSpread:
		return d.skew()
	case scheduler.FilterAffinity:
		return d.sayf("it must share a %s with a pod that its affinity selects, and no node that it could use does", domainNoun(d.Subject)) + d.runnerUp()
	case scheduler.FilterNodeAffinity:
		return d.sayf("no node that is open to it meets its node rules")
	case scheduler.FilterNodeName:
		return d.sayf("the node that it names is not there")
	}
	return d.sayf("all nodes that it could use %s", d.view.Reason(int(d.want.slot), d.draft.cells[d.closest], refusal))
}

// runnerUp names what turns the pod away from the nodes that came next closest, unless
// those are closed to it anyway. Easing that may be the better way out.
func (d *deadEnd) runnerUp() string {
	isOther := func(i int) bool {
		filter := d.refusals[i].Filter
		return filter >= scheduler.FilterHostPort && filter < min(d.refusals[d.closest].Filter, scheduler.FilterAntiAffinity) &&
			(!d.isOwn() || d.podsOn(&d.draft.cells[i], d.member) == 0)
	}
	next := -1
	for i, r := range d.refusals {
		if isOther(i) && (next < 0 || r.Filter > d.refusals[next].Filter) {
			next = i
		}
	}
	if next < 0 || d.want.cell >= 0 {
		return ""
	}
	reason, nodes := d.view.Reason(int(d.want.slot), d.draft.cells[next], d.refusals[next]), 0
	for i, r := range d.refusals {
		if isOther(i) && r == d.refusals[next] {
			nodes += int(d.draft.cells[i].Nodes)
		}
	}
	if nodes == 1 {
		reason = english.Singular(reason)
	}
	return "; " + english.Count(nodes, "other node") + " " + reason
}

// sayf makes a sentence of a clause, and opens it with what is away.
func (d *deadEnd) sayf(format string, args ...any) string {
	clause := fmt.Sprintf(format, args...)
	switch d.outage.Condition {
	case scheduler.Cordoned:
		return "Without " + d.nameOf(d.outage) + ", " + clause
	case scheduler.Unreachable:
		return "Without " + named("zone", d.nameOf(d.outage)) + ", " + clause
	}
	if strings.HasPrefix(clause, "minDomains") {
		return clause
	}
	return strings.ToUpper(clause[:1]) + clause[1:]
}

// named returns "zone a", but not "zone zone-a".
func named(noun, name string) string {
	if strings.HasPrefix(name, noun) {
		return name
	}
	return noun + " " + name
}

func (d *deadEnd) isOwn() bool { return d.Blocker != nil && d.Blocker.Owner == d.member.ref }

func (d *deadEnd) blocker() string {
	switch {
	case d.isOwn():
		return "its own pods"
	case d.Blocker == nil:
		return "other pods"
	}
	return d.Blocker.Owner.String()
}

// usable names the nodes that the pod could use but for the obstacle.
func (d *deadEnd) usable() string {
	if d.want.cell >= 0 {
		return d.nodeName(d.example(d.closest))
	}
	return "every node that it could use"
}

func (d *deadEnd) avoidance() string {
	noun := domainNoun(d.Subject)
	repelled, others := d.refusals[d.closest].Filter == scheduler.FilterRepelled, d.othersAvoided()
	switch {
	case !d.isOwn() && repelled:
		return d.sayf("the anti-affinity of %s keeps it off %s", others, d.usable())
	case !d.isOwn():
		return d.sayf("it may not share a %s with %s, which rules out %s", noun, others, d.usable())
	}
	placed, domains := 0, map[string]bool{}
	for i := range d.draft.cells {
		for _, at := range d.named[i] {
			n := d.podsOn(&d.draft.cells[i], d.member)
			if n == 0 {
				break
			}
			placed += n
			domains[d.domainName(at)] = true
		}
	}
	clause := fmt.Sprintf("%d replicas fill %s and refuse to share one", placed, english.Count(len(domains), noun))
	if placed == 1 {
		clause = "1 replica fills a " + noun + " and refuses to share it"
	}
	if repelled {
		clause += ", since running pods keep the anti-affinity that they were created with"
	}
	if others != "" {
		clause += "; it must keep away from " + others + " too"
	}
	return d.sayf("%s", clause)
}

// inTheWay returns some of the other workloads whose pods keep the Pending one out, and
// whether there are more.
func (d *deadEnd) inTheWay() (others []workload.Ref, more bool) {
	const mostAsked, mostNamed = 16, 3 // each answer takes a look at all cells
	add := func(p *scheduler.Pod) {
		if p != nil && p.Owner != d.member.ref && !slices.Contains(others, p.Owner) {
			others = append(others, p.Owner)
		}
	}
	add(d.Blocker)
	for i, r := range d.refusals[:min(len(d.refusals), mostAsked)] {
		if r.Filter < scheduler.FilterAntiAffinity || d.want.cell >= 0 || !d.isOwn() && r.Filter != d.refusals[d.closest].Filter {
			continue
		}
		o := d.view.Obstacle(int(d.want.slot), d.draft.cells, i, r)
		add(o.Blocker)
		// A bare pod accounts for one node only.
		more = more || o.Blocker != nil && o.Blocker.Owner.Kind == workload.Pod && o.Subject == corev1.LabelHostname && d.draft.cells[i].Nodes > 1
	}
	return others[:min(len(others), mostNamed)], more || len(others) > mostNamed
}

func (d *deadEnd) othersAvoided() string {
	others, more := d.inTheWay()
	var names []string
	for _, other := range others {
		names = append(names, other.String())
	}
	if more || len(names) == 0 && !d.isOwn() {
		names = append(names, "other pods")
	}
	return english.List(names)
}

func (d *deadEnd) domainName(at place) string {
	if d.Subject == corev1.LabelHostname {
		return d.nodeName(at)
	}
	return d.model.DomainName(int(at.node), d.Subject)
}

func (d *deadEnd) shortage() string {
	beside := ""
	if d.Blocker != nil {
		beside = ", beside " + d.blocker()
	}
	if d.Subject == string(corev1.ResourcePods) {
		return d.sayf("the limit on pods is reached on %s", d.usable())
	}
	return d.sayf("too little %s is free on %s%s", d.Subject, d.usable(), beside)
}

func (d *deadEnd) storage() string {
	switch {
	case d.Unbindable != "":
		return d.sayf("the claim %s gets no volume: %s", d.Subject, d.Unbindable)
	case d.Blocker != nil:
		return d.sayf("only one pod may use the claim %s, and it is held by %s", strings.TrimPrefix(d.Subject, d.member.Namespace+"/"), d.blocker())
	case d.Bound:
		return d.sayf("no node that it could use can reach the volume of %s", d.Subject)
	}
	return d.sayf("no node that it could use has a free volume for %s", d.Subject)
}

func (d *deadEnd) skew() string {
	noun := domainNoun(d.Subject)
	if d.Domains < d.MinDomains {
		return d.sayf("minDomains is %d but there %s, so none may hold more than %s", d.MinDomains, thereAre(d.Domains, noun), english.Count(d.MaxSkew, "pod"))
	}
	emptiest, refusal := d.draft.cells[d.Emptiest], d.refusals[d.Emptiest]
	why := "its nodes " + d.view.Reason(int(d.want.slot), emptiest, refusal)
	switch {
	case refusal.Filter == scheduler.FilterSpread:
		other := d.view.Obstacle(int(d.want.slot), d.draft.cells, d.Emptiest, refusal)
		why = "the constraint over " + domainNoun(other.Subject) + "s refuses it"
	case noun == "node":
		why = "it " + english.Singular(d.view.Reason(int(d.want.slot), emptiest, refusal))
	}
	return fmt.Sprintf("The %s still counts, with %s, but can take no more (%s), so maxSkew %d lets no %s hold more than %d",
		noun+" "+d.domainName(d.example(d.Emptiest)), english.Count(d.Least, "pod"), why, d.MaxSkew, noun, d.Least+d.MaxSkew)
}

func thereAre(n int, noun string) string {
	if n == 1 {
		return "is only 1 " + noun
	}
	return "are only " + english.Count(n, noun)
}

// domainNoun returns what one domain of a topology key is called.
func domainNoun(key string) string {
	switch name := key[strings.LastIndex(key, "/")+1:]; name {
	case "hostname":
		return "node"
	case "zone", "region", "rack":
		return name
	}
	return key + " domain"
}
