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

// explain returns one clause, in the user's terms.
func (d *deadEnd) explain() string {
	cell := d.draft.cells[d.closest]
	reason := d.view.Reason(int(d.want.slot), cell, d.refusals[d.closest])
	switch d.refusals[d.closest].Filter {
	case scheduler.FilterAntiAffinity, scheduler.FilterRepelled:
		return d.avoidance()
	case scheduler.FilterHostPort:
		return fmt.Sprintf("%s holds host port %s on %s", d.blocker(), d.Subject, d.closestNodes())
	case scheduler.FilterResources:
		return d.shortage()
	case scheduler.FilterVolume:
		return d.storage()
	case scheduler.FilterSpreadLabel:
		return fmt.Sprintf("it must spread over %s, and no node that it could use has that label", d.Subject)
	case scheduler.FilterSpread:
		return d.skew()
	case scheduler.FilterAffinity:
		return fmt.Sprintf("it must share a %s with a pod that its affinity selects, and no node that it could use does", domainNoun(d.Subject))
	case scheduler.FilterNodeAffinity:
		return d.without() + "no node that it could use meets its node rules"
	case scheduler.FilterNodeName:
		return "the node that it names is not there"
	}
	return d.without() + "all nodes that it could use " + reason
}

// without opens a clause by naming what is away.
func (d *deadEnd) without() string {
	if d.outage.Condition == scheduler.Healthy {
		return ""
	}
	return "without " + d.nameOf(d.outage) + ", "
}

func (d *deadEnd) isOwn() bool { return d.Blocker != nil && d.Blocker.Owner == d.member.ref }

func (d *deadEnd) blocker() string {
	switch {
	case d.isOwn():
		return "one of its own pods"
	case d.Blocker == nil:
		return "another pod"
	}
	return d.Blocker.Owner.String()
}

// closestCells calls visit for the cells that refuse the pod for the deciding reason.
func (d *deadEnd) closestCells(visit func(cell scheduler.Cell)) {
	for i, r := range d.refusals {
		if r.Filter == d.refusals[d.closest].Filter && (d.want.cell < 0 || d.want.cell == i) {
			visit(d.draft.cells[i])
		}
	}
}

func (d *deadEnd) countClosest() (nodes int) {
	d.closestCells(func(cell scheduler.Cell) { nodes += int(cell.Nodes) })
	return nodes
}

func (d *deadEnd) closestNodes() string {
	if nodes := d.countClosest(); d.want.cell < 0 && nodes > 1 {
		return fmt.Sprintf("each of the %d nodes that it could use", nodes)
	}
	return d.nodeName(d.nodes[d.closest][0])
}

func (d *deadEnd) avoidance() string {
	noun := domainNoun(d.Subject)
	if !d.isOwn() {
		return fmt.Sprintf("%sit may not share a %s with %s, which rules out %s", d.without(), noun, d.blocker(), d.closestNodes())
	}
	domains := d.countClosest()
	if d.Subject != corev1.LabelHostname {
		names := map[string]bool{}
		d.closestCells(func(cell scheduler.Cell) {
			for _, at := range d.nodes[d.draft.find(cell)] {
				names[d.model.DomainName(int(at.node), d.Subject)] = true
			}
		})
		domains = len(names)
	}
	placed := d.callRoll(d.draft.cells)[d.member.index].running()
	if placed == 1 {
		return fmt.Sprintf("%s1 replica fills the only %s that it could use, and no other may share it", d.without(), noun)
	}
	return fmt.Sprintf("%s%s fill %s and refuse to share one", d.without(), english.Count(placed, "replica"), english.Count(domains, noun))
}

func (d *deadEnd) shortage() string {
	clause := fmt.Sprintf("%stoo little %s is free on %s", d.without(), d.Subject, d.closestNodes())
	if d.Subject == string(corev1.ResourcePods) {
		clause = fmt.Sprintf("%sthe limit on pods is reached on %s", d.without(), d.closestNodes())
	}
	if d.Blocker != nil {
		clause += ", beside " + d.blocker()
	}
	return clause
}

func (d *deadEnd) storage() string {
	switch {
	case d.Unbindable != "":
		return fmt.Sprintf("the claim %s gets no volume: %s", d.Subject, d.Unbindable)
	case d.Blocker != nil:
		return fmt.Sprintf("only one pod may use the claim %s, and %s does", d.Subject, d.blocker())
	case d.Bound:
		return fmt.Sprintf("%sno node that it could use can reach the volume of %s", d.without(), d.Subject)
	}
	return fmt.Sprintf("%sno node that it could use has a free volume for %s", d.without(), d.Subject)
}

func (d *deadEnd) skew() string {
	noun := domainNoun(d.Subject)
	if d.Domains < d.MinDomains {
		return fmt.Sprintf("%sminDomains is %d but there %s, so none may hold more than %s",
			d.without(), d.MinDomains, thereAre(d.Domains, noun), english.Count(d.MaxSkew, "pod"))
	}
	emptiest := d.draft.cells[d.Emptiest]
	name := d.nodeName(d.nodes[d.Emptiest][0])
	if d.Subject != corev1.LabelHostname {
		name = d.model.DomainName(int(d.nodes[d.Emptiest][0].node), d.Subject)
	}
	why := "nodes there " + d.view.Reason(int(d.want.slot), emptiest, d.refusals[d.Emptiest])
	if d.refusals[d.Emptiest].Filter == scheduler.FilterSpread {
		why = "another constraint refuses it"
	}
	return fmt.Sprintf("%s still counts with %s but can take no more (%s), so maxSkew %d lets no %s hold more than %d",
		name, english.Count(d.Least, "pod"), why, d.MaxSkew, noun, d.Least+d.MaxSkew)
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
