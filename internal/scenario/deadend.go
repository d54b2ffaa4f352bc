package scenario

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scheduler"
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
		return d.avoidance()
	case scheduler.FilterHostPort:
		return d.sayf("host port %s is taken on %s, by %s", d.Subject, d.usable(), d.blocker())
	case scheduler.FilterResources:
		return d.shortage()
	case scheduler.FilterVolume:
		return d.storage()
	case scheduler.FilterSpreadLabel:
		return d.sayf("it must spread over %s, and no node that it could use has that label", d.Subject)
	case scheduler.FilterSpread:
		return d.skew()
	case scheduler.FilterAffinity:
		return d.sayf("it must share a %s with a pod that its affinity selects, and no node that it could use does", domainNoun(d.Subject))
	case scheduler.FilterNodeAffinity:
		return d.sayf("no node that is open to it meets its node rules")
	case scheduler.FilterNodeName:
		return d.sayf("the node that it names is not there")
	}
	return d.sayf("all nodes that it could use %s", d.view.Reason(int(d.want.slot), d.draft.cells[d.closest], refusal))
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
	if !d.isOwn() {
		return d.sayf("it may not share a %s with %s, which rules out %s", noun, d.blocker(), d.usable())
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
	if placed == 1 {
		return d.sayf("one replica fills the only %s that it could use, and no other may share it", noun)
	}
	return d.sayf("%d replicas fill %s and refuse to share one", placed, english.Count(len(domains), noun))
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
		return d.sayf("only one pod may use the claim %s, and it is held by %s", d.Subject, d.blocker())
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
		why = "another constraint refuses it"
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
