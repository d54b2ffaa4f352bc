package lint

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/english"
)

// DefaultSpreadLost reports constraints that leave a workload less spread than none would.
var DefaultSpreadLost = &Rule{
	Name:     "default-spread-lost",
	Severity: Warning,
	Summary:  "A soft spread constraint switches the built-in spread off and gives nothing back",
	Doc: `The scheduler spreads the replicas of a workload over nodes and zones by itself,
but only while the workload has no spread constraint. It also leaves a node out of
the scoring for all ScheduleAnyway constraints if it lacks the key of any one. So
on nodes without zone labels, a soft zone constraint disables the hostname
constraint beside it, and every replica can land on the emptiest node.`,
	Remedy: `Use preferred pod anti-affinity, which copes with missing labels and keeps the
built-in spread, or remove the constraint.`,
	checkTerm: func(p *pass, t *term) {
		if t.Kind != Spread || t.Hard || !t.own || !p.replicated() || !p.knowsNodes() ||
			!slices.Contains(wellKnownLabels, t.key) || p.keptApart(t) {
			return
		}
		use := p.view().use(t.key)
		var why string
		switch {
		case use.have == 0 && len(p.view().usable) > 1:
			why = fmt.Sprintf("No node it can use has the label %s, so the scheduler skips all its soft constraints", t.key)
		case p.uniform(t):
			why = fmt.Sprintf("Every node it can use has %s=%s, so the constraint favours none", t.key, use.values[0])
		default:
			return
		}
		p.report(t.Path, Finding{
			Field:  t.Path.Key("topologyKey"),
			Title:  "is spread less than it would be with no rules",
			Detail: why + ", and having a constraint switches the built-in spread off. All replicas may land on one node.",
			Help:   "use preferred pod anti-affinity over " + corev1.LabelHostname + " instead",
		})
	},
}

// TopologyKeyUnknown reports a topology key that no node carries.
var TopologyKeyUnknown = &Rule{
	Name:     "topology-key-unknown",
	Severity: Warning,
	Summary:  "No node carries a topology key",
	Doc: `Anti-affinity and soft rules ignore nodes that lack their key, so they do
nothing; required affinity and DoNotSchedule constraints refuse those nodes. With
no cluster given, only keys that garble a well-known label are reported, such as
topology.kubernetes.io/hostname.

It is a note where a soft rule names a well-known label that this cluster does not
use, and the workload has one replica or another rule that keeps them apart.`,
	Remedy: "Use a label that the nodes carry (`kubectl get nodes --show-labels`), or label them.",
	checkTerm: func(p *pass, t *term) {
		f := Finding{Field: t.Path.Key("topologyKey"), Title: "groups nodes by a label that none has", Meant: imitated(t.key)}
		switch {
		case p.knowsNodes() && p.view().use(t.key).have == 0:
			f.Meant = p.view().carried(t.key)
			f.Detail = fmt.Sprintf("No node it can use has the label %s, so %s.", t.key, withoutKey(t))
			if f.Meant == "" && !t.Hard && slices.Contains(wellKnownLabels, t.key) && (p.keptApart(t) || !p.replicated()) {
				f.Severity = Note
			}
		case p.knowsNodes():
			return
		case f.Meant != "":
			f.Detail = fmt.Sprintf("Kubernetes sets no label %s, so %s.", t.key, withoutKey(t))
		case !strings.Contains(t.key, "/") && namesake(t.key) != "":
			f.Severity, f.Meant = Note, namesake(t.key)
			f.Title = "groups nodes by a label that Kubernetes does not set"
			f.Detail = fmt.Sprintf("Unless you label nodes with %s yourself, %s.", t.key, withoutKey(t))
		default:
			return
		}
		f.Help = "label the nodes, or use a key that they have"
		if f.Meant != "" {
			f.Help = "use topologyKey: " + f.Meant
		}
		p.report(t.Path, f)
	},
}

// withoutKey says what becomes of a term whose key no node has.
func withoutKey(t *term) string {
	switch {
	case t.Hard && t.Kind != AntiAffinity:
		return "the " + string(t.Kind) + " refuses every node"
	case t.Kind == Spread:
		return "the constraint does nothing but switch other spreading off"
	}
	return "the " + string(t.Kind) + " does nothing"
}

// TopologyKeyUniform reports a topology key that cannot tell nodes apart.
var TopologyKeyUniform = &Rule{
	Name:     "topology-key-uniform",
	Severity: Warning,
	Summary:  "Every node has the same value for a topology key",
	Doc: `All nodes then form one domain. A soft rule or a spread constraint favours none
of them, and required anti-affinity allows one pod in the whole cluster. The
operating system labels are reported even with no cluster given.

It is a note where the key is the zone or region of a cluster that has only one,
and another rule keeps the replicas apart.`,
	Remedy: "Use kubernetes.io/hostname, or another label that differs between nodes.",
	checkTerm: func(p *pass, t *term) {
		byOS := current(t.key) == corev1.LabelOSStable
		// minDomains counts the domains that are missing as empty ones.
		if !t.Separates() || !p.uniform(t) || !byOS && !p.replicated() || t.Kind == Spread && t.Constraint.MinDomains != nil {
			return
		}
		f := Finding{
			Field: t.Path.Key("topologyKey"),
			Title: "cannot tell nodes apart by " + t.key,
			Help:  "use topologyKey: " + corev1.LabelHostname,
			Meant: corev1.LabelHostname,
		}
		effect := "favours none of them"
		if t.Kind == AntiAffinity && t.Hard {
			effect = "treats them all as one"
		}
		f.Detail = fmt.Sprintf("Every node it can use has the same value for that label, so the %s %s.", t.Kind, effect)
		if key := current(t.key); (key == corev1.LabelTopologyZone || key == corev1.LabelTopologyRegion) && p.keptApart(t) {
			f.Severity, f.Help = Note, "add nodes in another "+Domain(key)+" to give the rule effect"
		}
		p.report(t.Path, f)
	},
}

// TopologyKeyPartial reports a topology key that some nodes lack.
var TopologyKeyPartial = &Rule{
	Name:     "topology-key-partial",
	Severity: Warning,
	Summary:  "Only some nodes carry a topology key",
	Doc: `A DoNotSchedule constraint never uses the other nodes, a ScheduleAnyway
constraint crowds the labelled ones, and anti-affinity lets any number of replicas
onto the unlabelled ones. Nodes that the workload's node rules or their own taints
rule out are not counted.

It is a note for anti-affinity where another rule keeps the replicas apart.`,
	Remedy: "Label the other nodes, or rule them out with node affinity (`operator: Exists`).",
	checkTerm: func(p *pass, t *term) {
		if !t.Separates() || !p.replicated() || !p.knowsNodes() {
			return
		}
		use := p.view().use(t.key)
		if use.have == 0 || len(use.lacking) == 0 {
			return
		}
		f := Finding{
			Field: t.Path.Key("topologyKey"),
			Title: "groups nodes by a label that only some have",
			Help:  "label those nodes, or rule them out with node affinity",
		}
		if meant := p.view().carried(t.key); meant != "" && len(p.view().use(meant).lacking) == 0 {
			f.Meant, f.Help = meant, "use topologyKey: "+meant
		}
		effect := "lets any number of replicas onto them"
		switch {
		case t.Kind == Spread && t.Hard:
			effect = "never uses them"
		case t.Kind == Spread:
			effect = "shuns them and crowds the rest"
		case !t.Hard && p.keptApart(t):
			f.Severity = Note
		}
		f.Detail = fmt.Sprintf("%s is missing on %s (%s). The %s %s.", t.key,
			english.Count(len(use.lacking), "node"), english.Some(use.lacking, 4), t.Kind, effect)
		p.report(t.Path, f)
	},
}

// builtInMaxSkew is the looser of the scheduler's two default constraints.
const builtInMaxSkew = 5

// SpreadTooLoose reports a constraint that no layout could break.
var SpreadTooLoose = &Rule{
	Name:     "spread-too-loose",
	Severity: Warning,
	Summary:  "A spread constraint allows all replicas in one place",
	Doc: `A DoNotSchedule constraint only refuses nodes; it does not score them. With a
maxSkew of at least the number of replicas it refuses none, and still switches the
scheduler's built-in spread off. A ScheduleAnyway constraint counts for less the
larger its maxSkew, and is reported where that is also over the built-in 5.`,
	Remedy: "Lower maxSkew, usually to 1.",
	checkTerm: func(p *pass, t *term) {
		if t.Kind != Spread || !t.own || !p.replicated() || int(t.Constraint.MaxSkew) < p.size.Most ||
			!t.Hard && t.Constraint.MaxSkew <= builtInMaxSkew || p.firstOther(t) != nil {
			return
		}
		f := Finding{
			Field: t.Path.Key("maxSkew"),
			Title: "may put all its replicas " + InOne(t.key),
			Detail: fmt.Sprintf("maxSkew is %d and there are at most %d replicas, so every layout is within it.",
				t.Constraint.MaxSkew, p.size.Most),
			Help: "set maxSkew: 1",
		}
		if p.keptApart(t) {
			f.Severity, f.Title = Note, "has a spread constraint that never applies"
		}
		p.report(t.Path, f)
	},
}

// DuplicateSpreadKey reports constraints that kubectl cannot tell apart.
var DuplicateSpreadKey = &Rule{
	Name:     "duplicate-spread-key",
	Severity: Warning,
	Summary:  "Two spread constraints share a topology key",
	Doc: `The API server accepts a hard and a soft constraint on one key, but client-side
` + "`kubectl apply`" + ` tells constraints apart by topologyKey alone. It reports success
while a change to the second lands on the first, and removing either removes both.
Server-side apply keeps them apart.`,
	Remedy: "Write the soft one as preferred pod anti-affinity, or apply with `--server-side` and ignore this rule.",
	checkTerm: func(p *pass, t *term) {
		if t.Kind != Spread || p.inCluster() {
			return
		}
		twin := slices.IndexFunc(p.terms, func(o *term) bool { return o.Kind == Spread && o.key == t.key })
		if p.terms[twin] == t {
			return
		}
		p.report(t.Path, Finding{
			Field:  t.Path.Key("topologyKey"),
			Title:  "has two spread constraints on " + t.key,
			Detail: "Client-side kubectl apply cannot tell them apart: it will write a change to one into the other, or drop one.",
			Help:   "write the soft one as preferred pod anti-affinity",
		})
	},
}

// DeprecatedLabel reports node labels that have a successor.
var DeprecatedLabel = &Rule{
	Name:     "deprecated-label",
	Severity: Warning,
	Summary:  "A rule depends on a deprecated node label",
	Doc: `Newer clusters need not set failure-domain.beta.kubernetes.io/zone and /region,
beta.kubernetes.io/instance-type or node-role.kubernetes.io/master. A rule that
names one does nothing there, or refuses every node. Node affinity that also
accepts the successor is fine.

It is a note where the cluster's nodes do carry the label, and for
beta.kubernetes.io/os and /arch, which the kubelet still sets.`,
	Remedy: "Use the label's successor.",
	checkTerm: func(p *pass, t *term) {
		if successor(t.key) != "" {
			p.report(t.Path, deprecation(p, t.key, Finding{Field: t.Path.Key("topologyKey")}))
		}
	},
	checkWorkload: func(p *pass) {
		rules := p.nodeRules()
		for _, r := range rules {
			next := successor(r.Key)
			if next == "" || slices.ContainsFunc(rules, func(o nodeRule) bool { return o.Key == next }) {
				continue
			}
			p.report(r.path, deprecation(p, r.Key, Finding{Field: r.path}))
		}
	},
}

func deprecation(p *pass, key string, f Finding) Finding {
	f.Meant, f.Written = successor(key), key
	f.Title = "depends on the deprecated label " + key
	f.Detail = "Newer clusters need not set it."
	f.Help = "use " + f.Meant
	if key == betaOS || key == betaArch || p.knowsNodes() && p.view().use(key).have > 0 {
		f.Severity, f.Detail = Note, "It works for now, but nodes may stop carrying it."
	}
	return f
}
