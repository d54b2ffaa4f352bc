package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/workload"
)

// SelectorMissing reports a term with no label selector.
var SelectorMissing = &Rule{
	Name:     "selector-missing",
	Severity: Warning,
	Summary:  "A spread constraint or pod affinity term has no labelSelector",
	Doc: `The API server accepts it, but a missing selector matches no pods at all, not
the workload's own. Anti-affinity and spread then do nothing, and required pod
affinity is never met. In a spread constraint an empty selector, {}, counts no pods
either, unless matchLabelKeys adds to it.`,
	Remedy: "Add a labelSelector; to keep replicas apart, copy the workload's own `spec.selector`.",
	checkTerm: func(p *pass, t *term) {
		if t.Kind == Spread && t.selector != nil && len(requirements(t.selector)) == 0 && !slices.ContainsFunc(*t.MatchLabelKeys, p.labels.has) {
			p.report(t.Path, Finding{
				Field:  t.Path.Key("labelSelector"),
				Title:  "has an empty labelSelector in its " + t.String(),
				Detail: "The scheduler counts no pods for an empty selector, so it does nothing.",
				Help:   p.selectorHelp(t),
			})
		}
		if t.selector != nil {
			return
		}
		effect := "it does nothing"
		if t.Kind == Affinity && t.Hard {
			effect = "no node can ever meet it"
		}
		p.report(t.Path, Finding{
			Title:  "has no labelSelector in its " + t.String(),
			Detail: "A missing selector matches no pods, so " + effect + ".",
			Help:   p.selectorHelp(t),
		})
	},
}

// SelectorMatchesNothing reports a selector that finds no pod.
var SelectorMatchesNothing = &Rule{
	Name:     "selector-matches-nothing",
	Severity: Warning,
	Summary:  "A labelSelector matches no pod",
	Doc: `No pod in the input or the cluster has these labels in a namespace that the rule
looks in, which is the workload's own unless the term lists others. With no
cluster given, the pods are assumed to exist, and only near misses are reported: a
slip in a value, the right value under the wrong key, or a match in another
namespace.

It is a note where anti-affinity names pods that are merely absent and the
workload has one replica or another rule that keeps them apart.`,
	Remedy: "Use labels of the pod template (not of the workload), and list other namespaces under `namespaces`.",
	checkTerm: func(p *pass, t *term) {
		if t.own || t.selector == nil || t.excludesOwn() || first(p.pods.selected(p.w.Namespace, t)) != nil {
			return
		}
		f := Finding{
			Field:  t.Path.Key("labelSelector"),
			Title:  "selects no pods in its " + t.String(),
			Detail: "No pod matches " + describeSelector(t.selector),
			Help:   "select labels that the pods it is meant for do have",
		}
		elsewhere := first(p.pods.matching(anyNamespace, t.selector))
		ownLabel, others := p.labels.nearlyMatches(t.selector), p.pods.nearMiss(p.w.Namespace, t.selector)
		switch {
		case p.labels.matches(t.selector):
			f.Detail += " in the namespaces it lists, which leave out its own, " + p.w.Namespace
			f.MeantNamespace, f.Help = p.w.Namespace, "add "+p.w.Namespace+" to namespaces, or remove the list"
		case elsewhere != nil && t.Pod != nil && (p.knowsPods() || p.pods.reaches(p.w.Namespace, t.Term, p.w.Namespace)):
			f.Detail += fmt.Sprintf(" where the rule looks; %s does, in namespace %s", elsewhere.owner, elsewhere.owner.Namespace)
			f.MeantNamespace, f.Help = elsewhere.owner.Namespace, "add namespaces: ["+elsewhere.owner.Namespace+"]"
		case ownLabel != "":
			f.Detail += "; its own pods have " + ownLabel
			f.MeantOwnPods = t.Separates()
		case others != "":
			f.Detail += "; " + others
			f.MeantOwnPods = t.Kind == Spread
		case !p.knowsPodsFor(t):
			return
		case t.Kind == AntiAffinity && (p.hasOwnTerm() || !p.replicated()):
			f.Severity, f.Help = Note, "remove the term if those pods never run here"
		default:
			f.MeantOwnPods = t.Separates()
		}
		if f.MeantOwnPods {
			f.Help = p.selectorHelp(t)
		}
		f.Detail += "."
		p.report(t.Path, f)
	},
}

// nearMiss names pods in a namespace that s all but matches, or returns "".
func (x *podIndex) nearMiss(namespace string, s *metav1.LabelSelector) string {
	sets := x.by[indexKey{namespace: namespace}]
	for _, set := range sets[:min(len(sets), maxCompared)] {
		if label := set.labels.nearlyMatches(s); label != "" {
			return "the pods of " + set.owner.String() + " have " + label
		}
		if w := set.workload; w != nil && (podLabels{fixed: w.Labels}).matches(s) && !(podLabels{}).matches(s) {
			return w.String() + " has those labels, but its pod template does not"
		}
	}
	return ""
}

// SelectorMissesOwnPods reports a rule that keeps the replicas away from others only.
var SelectorMissesOwnPods = &Rule{
	Name:     "selector-misses-own-pods",
	Severity: Warning,
	Summary:  "A rule counts other pods only, and nothing keeps the replicas apart",
	Doc: `Spread constraints and anti-affinity count the pods that their selector matches.
If the workload's own pods are not among them, its replicas may all share a node or
zone. This usually comes from copying the rule between workloads. Avoiding another
role is fine once some rule, or a host port, also keeps the replicas apart.`,
	Remedy: "Select the workload's own pods, in this rule or in one more.",
	checkTerm: func(p *pass, t *term) {
		otherRevisions := CountsOtherRevisions(p.w, t.Term)
		if t.own || t.selector == nil || !t.Separates() || !p.replicated() || t.excludesOwn() && !otherRevisions ||
			!p.pods.reaches(p.w.Namespace, t.Term, p.w.Namespace) {
			return
		}
		// Anti-affinity has a use of its own against other pods; a spread
		// constraint has none, unless its key is taken care of.
		if t.Kind == AntiAffinity && (p.hasOwnTerm() || p.onePerNode()) ||
			slices.ContainsFunc(p.terms, func(o *term) bool { return o.own && o.Separates() && o.key == t.key }) ||
			t.key == corev1.LabelHostname && p.onePerNode() {
			return
		}
		counted := "pods that match " + describeSelector(t.selector)
		if other := p.firstOther(t); other != nil {
			counted = "the pods of " + other.owner.String()
		}
		f := Finding{
			Field:  t.Path.Key("labelSelector"),
			Title:  "has no rule that spreads its replicas over " + Domain(t.key) + "s",
			Detail: fmt.Sprintf("Its %s counts %s, but not its own.", t.Kind, counted),
			Help:   p.selectorHelp(t),
		}
		if t.Kind == AntiAffinity {
			f.Help += ", in this term or in one more"
		}
		if otherRevisions {
			f.Field, f.Help = t.Path.Key("mismatchLabelKeys"), "write matchLabelKeys to keep the pods of one revision apart"
			f.Detail = "With mismatchLabelKeys, its anti-affinity term counts only the pods of other revisions."
		}
		p.report(t.Path, f)
	},
}

// SelectorCatchesOthers reports a selector that is wider than it was meant to be.
var SelectorCatchesOthers = &Rule{
	Name:     "selector-catches-others",
	Severity: Warning,
	Summary:  "A rule for a workload's own pods also counts another workload's",
	Doc: `A selector made of labels that a whole application shares counts all its
components as one. A spread constraint then evens out the total while each
component may sit in one zone, and anti-affinity needs more nodes than the replicas
alone would. Sharing is taken as deliberate where the selector lists several
values, where a second rule on the key counts the workload alone, and between
variants of one component, such as stable and canary, that both carry the rule.

It is a note for anti-affinity that both workloads carry, since it still keeps
each one's replicas apart.`,
	Remedy: "Add the label that tells the components apart to the selector.",
	checkTerm: func(p *pass, t *term) {
		if !t.own || !t.Separates() || !p.replicated() || p.widensOnPurpose(t) {
			return
		}
		compared := 0
		for other := range p.pods.selected(p.w.Namespace, t) {
			if compared++; compared > maxCompared {
				return
			}
			severity, accident := p.caughtByAccident(t, other)
			if !accident {
				continue
			}
			effect := "so it needs " + Domain(t.key) + "s that those pods do not use"
			switch {
			case t.Kind == Spread:
				effect = "so the total is kept even while its own replicas may not be"
			case !t.Hard:
				effect = "so it avoids them as much as its own replicas"
			}
			p.report(t.Path, Finding{
				Severity: severity,
				Field:    t.Path.Key("labelSelector"),
				Title:    "counts the pods of " + other.owner.String() + " as its own",
				Detail:   fmt.Sprintf("Its %s selects %s, which %s matches too, %s.", t, describeSelector(t.selector), other.owner, effect),
				Help:     "select labels that only its own pods have",
			})
			return
		}
	},
}

func (p *pass) widensOnPurpose(t *term) bool {
	listsSeveral := slices.ContainsFunc(t.selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return len(r.Values) > 1 })
	return listsSeveral || slices.ContainsFunc(p.terms, func(o *term) bool {
		return o != t && o.own && o.Separates() && o.key == t.key && p.firstOther(o) == nil
	})
}

// caughtByAccident judges whether a term was meant to count another set of pods.
func (p *pass) caughtByAccident(t *term, other *podSet) (Severity, bool) {
	// Only a term that asks for other namespaces reaches them.
	if other.owner == p.w.Ref || other.owner.Namespace != p.w.Namespace {
		return 0, false
	}
	if t.Kind == Spread && other.workload != nil && other.workload.Kind == workload.DaemonSet {
		return 0, false // one on every node shifts no count
	}
	for _, key := range *t.MatchLabelKeys {
		if value, ok := p.labels.fixed[key]; slices.Contains(p.labels.stamped, key) || ok && other.labels.fixed[key] != value {
			return 0, false
		}
	}
	mutual := other.workload != nil && slices.ContainsFunc(Terms(other.workload), func(o Term) bool {
		return o.Separates() && *o.Key == t.key && p.labels.matches(*o.Selector)
	})
	otherRole := differInRole(p.labels.fixed, other.labels.fixed) || differInRole(other.labels.fixed, p.labels.fixed) ||
		other.workload != nil && selectsOtherComponent(p.w.Selector, other.labels.fixed)
	switch {
	case mutual && !otherRole:
		return 0, false
	case (other.workload == nil || other.owner.Kind == workload.Pod) && !otherRole:
		return 0, false // pods of unknown origin that look like its own, as in a hand-written cluster
	case mutual && t.Kind == AntiAffinity:
		return Note, true
	}
	return Warning, true
}

// selectsOtherComponent reports whether a workload's own selector leaves out pods by a label
// that does not just tell variants of one component apart.
func selectsOtherComponent(own *metav1.LabelSelector, pods map[string]string) bool {
	if own == nil {
		return false
	}
	for key, value := range own.MatchLabels {
		if pods[key] != value && !variantWords().MatchString(labelName(key)+" "+value+" "+pods[key]) {
			return true
		}
	}
	return false
}

var variantWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(track|version|revision|variant|colou?r|slot|shard|arch|zone|az|pool|lifecycle|canary|stable|primary|blue|green|spot)\b`)
})

// differInRole reports whether a has a label that says what a pod is for or whose it is, and b
// lacks it or has another value.
func differInRole(a, b map[string]string) bool {
	for key, value := range a {
		switch labelName(key) {
		case "app", "k8s-app", "name", "component", "role", "tier", "service", "instance", "release":
			if b[key] != value {
				return true
			}
		}
	}
	return false
}

// LabelKeyWeakens reports matchLabelKeys that do not do what they seem to.
var LabelKeyWeakens = &Rule{
	Name:     "label-key-weakens",
	Severity: Warning,
	Summary:  "An entry of matchLabelKeys is ignored, or splits the replicas up",
	Doc: `A key that the pods do not carry is silently ignored. A key whose value differs
from pod to pod makes each count only itself. controller-revision-hash on a
StatefulSet hides the old replicas from a new one, which replaces them in place, so
that during an update two can share a node or zone.

It is a note where a StatefulSet, DaemonSet or Job names pod-template-hash: the key
is ignored, and they have no need of it.`,
	Remedy: "Use pod-template-hash on Deployments, and no revision key on StatefulSets.",
	checkTerm: func(p *pass, t *term) {
		if !t.own || !t.Separates() {
			return
		}
		for i, key := range *t.MatchLabelKeys {
			f := Finding{Field: t.Path.Key("matchLabelKeys").Index(i), Help: "remove " + key + " from matchLabelKeys"}
			revisionKey := RevisionKey(p.w.Kind)
			switch {
			case !p.labels.has(key):
				f.Title = "has no label " + key + " to count by"
				f.Detail = "matchLabelKeys ignores a key that the pods do not carry."
				if revisionKey != "" && (isStamped(key) || isSlip(key, revisionKey)) {
					f.Meant, f.Help = revisionKey, "use "+revisionKey
				}
				if slices.Contains(*t.MatchLabelKeys, revisionKey) || revisionKey == "" && isStamped(key) || !p.replicated() {
					f.Severity = Note
				}
			case !p.replicated():
				continue
			case namesOnePod(key):
				f.Title = "counts each replica alone in its " + t.String()
				f.Detail = "Every pod has its own value for " + key + ", so the rule keeps none apart."
			case key == appsv1.ControllerRevisionHashLabelKey && p.w.Kind == workload.StatefulSet:
				f.Title = "can put two replicas " + InOne(t.key) + " during an update"
				f.Detail = "With " + key + " in matchLabelKeys, an updated replica does not see those not yet updated."
			default:
				continue
			}
			p.report(t.Path, f)
			return
		}
	},
}

// AffinityContradiction reports required terms that exclude each other.
var AffinityContradiction = &Rule{
	Name:     "affinity-contradiction",
	Severity: Error,
	Summary:  "A pod must be both with and away from the same pods",
	Doc: `Required pod affinity and required anti-affinity select the same pods, and the
domain to share is no larger than the one to avoid. No node can meet both.`,
	Remedy: "Remove one of the terms, or share a zone and avoid a node.",
	checkTerm: func(p *pass, t *term) {
		if t.Kind != Affinity || !t.Hard || t.selector == nil || t.own && !p.replicated() {
			return
		}
		for _, o := range p.terms {
			if o.Kind != AntiAffinity || !o.Hard || o.key != t.key && t.key != corev1.LabelHostname {
				continue
			}
			same := *o.Pod
			same.TopologyKey = t.key
			if encode(&same) == encode(t.Pod) {
				p.report(t.Path, Finding{
					Title: "must both join and avoid the same pods",
					Detail: fmt.Sprintf("It requires a %s with pods that match %s, and a %s without them.",
						Domain(t.key), describeSelector(t.selector), Domain(o.key)),
					Help: "remove one of the two terms",
				})
				return
			}
		}
	},
}

func (p *pass) selectorHelp(t *term) string {
	if own := OwnSelector(p.w); t.Separates() && own != nil {
		return "select its own pods (" + strings.ReplaceAll(describeSelector(own), ",", ", ") + ")"
	}
	return "select the labels of the pods it should join"
}

// excludesOwn reports whether the term leaves out pods like its own on purpose.
func (t *term) excludesOwn() bool {
	if t.Pod != nil && len(t.Pod.MismatchLabelKeys) > 0 {
		return true
	}
	return t.Kind == AntiAffinity && slices.ContainsFunc(t.selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		return r.Operator == metav1.LabelSelectorOpNotIn || r.Operator == metav1.LabelSelectorOpDoesNotExist
	})
}
