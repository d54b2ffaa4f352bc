package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// A nodeRule is one entry of a nodeSelector, or one expression of node affinity.
type nodeRule struct {
	corev1.NodeSelectorRequirement
	path source.Path
	hard bool
}

func (r nodeRule) String() string {
	switch {
	case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1:
		return r.Key + "=" + r.Values[0]
	case len(r.Values) == 0:
		return r.Key + " " + string(r.Operator)
	}
	return fmt.Sprintf("%s %s (%s)", r.Key, r.Operator, strings.Join(r.Values, ", "))
}

func (r nodeRule) alone() corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{r.NodeSelectorRequirement}}
}

func (p *pass) nodeAffinityPath() source.Path {
	return p.w.PodSpecPath().Key("affinity", "nodeAffinity")
}

func (p *pass) nodeTermsPath() source.Path {
	return p.nodeAffinityPath().Key(requiredKey, "nodeSelectorTerms")
}

// nodeRulesPath leads to the workload's required node affinity or else its nodeSelector.
func (p *pass) nodeRulesPath() source.Path {
	if requiredNodeAffinity(p.spec) != nil {
		return p.nodeAffinityPath().Key(requiredKey)
	}
	return p.w.PodSpecPath().Key("nodeSelector")
}

func (p *pass) requiredTerms() []corev1.NodeSelectorTerm {
	if required := requiredNodeAffinity(p.spec); required != nil {
		return required.NodeSelectorTerms
	}
	return nil
}

func (p *pass) preferredTerms() []corev1.PreferredSchedulingTerm {
	if p.spec.Affinity == nil || p.spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return p.spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
}

func (p *pass) nodeRules() []nodeRule {
	var rules []nodeRule
	for _, key := range slices.Sorted(maps.Keys(p.spec.NodeSelector)) {
		r := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{p.spec.NodeSelector[key]}}
		rules = append(rules, nodeRule{r, p.w.PodSpecPath().Key("nodeSelector", key), true})
	}
	add := func(term corev1.NodeSelectorTerm, path source.Path, hard bool) {
		for i, r := range term.MatchExpressions {
			rules = append(rules, nodeRule{r, path.Key("matchExpressions").Index(i), hard})
		}
	}
	for i, term := range p.requiredTerms() {
		add(term, p.nodeTermsPath().Index(i), true)
	}
	for i, term := range p.preferredTerms() {
		add(term.Preference, p.nodeAffinityPath().Key(preferredKey).Index(i).Key("preference"), false)
	}
	return rules
}

// NodeRuleUnsatisfiable reports node rules that fail whatever the nodes are.
var NodeRuleUnsatisfiable = &Rule{
	Name:     "node-rule-unsatisfiable",
	Severity: Error,
	Summary:  "No node could ever meet the node rules",
	Doc: `The API server accepts these, and the pods stay Pending in any cluster: a
nodeSelector and node affinity that contradict each other, only empty terms (an
empty term matches no node), Gt or Lt with a value that is no integer, or a
preferred term that the scheduler cannot parse.`,
	Remedy: "Correct or remove the expression. Expressions within one term must all hold; terms are alternatives.",
	checkWorkload: func(p *pass) {
		if p.spec.NodeName != "" {
			return
		}
		for i, term := range p.preferredTerms() {
			if _, err := nodeaffinity.NewPreferredSchedulingTerms([]corev1.PreferredSchedulingTerm{term}); err != nil {
				p.report(p.nodeAffinityPath().Key(preferredKey).Index(i), Finding{
					Title:  "has a node preference that the scheduler cannot parse",
					Detail: fmt.Sprintf("Scoring fails, and the pods stay Pending wherever more than one node fits: %v.", err),
					Help:   "correct the expression",
				})
			}
		}
		if conflict := placement.Unsatisfiable(placement.FieldsOf(p.spec)); conflict != nil {
			why := conflict.Describe(func(d placement.Demand) string { return d.Rule })
			p.report(p.nodeRulesPath(), Finding{
				Title: "has node rules that no node could meet", Detail: english.Sentence(why), Help: "correct or remove one of the rules",
				Refused: !p.world.knowsNodes(), // among real nodes, the scenarios show it
			})
		}
	},
}

// NoNodeMatches reports node rules that this cluster does not meet.
var NoNodeMatches = &Rule{
	Name:     "no-node-matches",
	Severity: Error,
	Summary:  "No node of the cluster meets a node rule",
	Doc: `No node, and no group that can add one, meets the nodeSelector and required node
affinity, so the pods stay Pending.

It is a warning for a preference that no node which the pods can use meets. It is a
note for a DaemonSet or a workload of no replicas, and for a preference that has a
fallback, names a platform, or may be met once the cluster grows.`,
	Remedy: "Correct the label or its value, or label the nodes.",
	checkWorkload: func(p *pass) {
		if !p.world.knowsNodes() {
			return
		}
		if len(p.view().usable) == 0 {
			f := Finding{Title: "fits no node", Detail: "No node meets all its node rules together.", Help: "correct the rules, or add nodes that meet them"}
			if p.w.Kind == workload.DaemonSet || p.size.Most == 0 {
				f.Severity = Note
			}
			p.blameUnmet(&f, func(r nodeRule) bool { return r.hard })
			p.report(p.nodeRulesPath(), f)
			return
		}
		terms := p.preferredTerms()
		met := func(t corev1.PreferredSchedulingTerm) bool { return p.view().firstMeeting(t.Preference) != nil }
		for i, term := range terms {
			if met(term) {
				continue
			}
			path := p.nodeAffinityPath().Key(preferredKey).Index(i)
			f := Finding{Severity: Warning, Title: "prefers nodes that do not exist", Detail: "No node meets this term.", Help: "correct or remove the preference"}
			if node := p.nodes.firstMeeting(term.Preference); node != nil {
				f.Title, f.Detail = "prefers nodes that it cannot use", "Its required node rules leave out every node that meets this term."
				if taints := LastingTaints(node, p.spec.Tolerations); len(taints) > 0 && p.view().matches(node) {
					f.Detail = "The nodes that meet this term have a taint that it does not tolerate, " + taints[0].ToString() + "."
					f.Help = "tolerate the taint, or remove the preference"
				}
			}
			p.blameUnmet(&f, func(r nodeRule) bool { return r.path.HasPrefix(path) })
			if f.Meant == "" && f.MeantValue == nil && (slices.ContainsFunc(terms, met) || len(p.cluster.Groups) > 0 || namesPlatformOnly(term.Preference)) {
				f.Severity = Note
			}
			p.report(path, f)
		}
	},
}

// blameUnmet points f at the first of the chosen rules that no node meets by itself.
func (p *pass) blameUnmet(f *Finding, chosen func(nodeRule) bool) {
	everyNode := p.nodes.view(&corev1.PodSpec{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}})
	for _, r := range p.nodeRules() {
		if !chosen(r) || p.nodes.anyMeets(r.alone()) {
			continue
		}
		f.Field, f.Written, f.Detail = r.path, r.Key, fmt.Sprintf("No node meets %s.", r)
		if values := everyNode.use(r.Key).values; len(values) > 0 {
			f.Detail = fmt.Sprintf("No node meets %s; they have the values %s.", r, english.Some(quoteAll(values), 6))
			for _, written := range r.Values {
				if i := slices.IndexFunc(values, func(v string) bool { return meansValue(r.Key, written, v) }); i >= 0 && r.Operator == corev1.NodeSelectorOpIn {
					f.WrittenValue, f.MeantValue, f.Help = written, &values[i], fmt.Sprintf("use the value %q", values[i])
				}
			}
		} else if f.Meant = everyNode.carried(r.Key); f.Meant != "" {
			f.Detail = fmt.Sprintf("No node has the label %s; there is %s.", r.Key, f.Meant)
			f.Help = "use " + f.Meant
		}
		return
	}
}

func quoteAll(values []string) []string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = `"` + v + `"`
	}
	return quoted
}

// NodeLabelUnknown reports a garbled well-known label in a node rule.
var NodeLabelUnknown = &Rule{
	Name:     "node-label-unknown",
	Severity: Warning,
	Summary:  "A node rule garbles a well-known label or its value",
	Doc: `Kubernetes sets no such label, or never gives it this value: the kubelet writes
amd64 and arm64, not x86_64 and aarch64, and linux in lower case. The rule matches
no node or, if it is negative, all. Labels that the given cluster does carry are
not reported.`,
	Remedy: "Use the label and value that the finding names.",
	checkWorkload: func(p *pass) {
		for _, r := range p.nodeRules() {
			if p.world.knowsNodes() && p.nodes.anyMeets(nodeRule{NodeSelectorRequirement: positive(r)}.alone()) {
				continue
			}
			f := Finding{Title: "has a node rule on a label that Kubernetes does not set", Meant: imitated(r.Key), Written: r.Key}
			if f.Meant != "" {
				f.Detail, f.Help = "There is no label "+r.Key+".", "use "+f.Meant
				p.report(r.path, f)
			}
			for _, value := range r.Values {
				if right := kubeletValue(r.Key, value); !slices.Contains(r.Values, right) {
					f.Detail, f.Help = fmt.Sprintf("No kubelet sets %s=%s.", r.Key, value), "use the value "+right
					f.WrittenValue, f.MeantValue = value, &right
					p.report(r.path, f)
				}
			}
		}
	},
}

// positive returns the requirement that picks the nodes a rule speaks of.
func positive(r nodeRule) corev1.NodeSelectorRequirement {
	if imitated(r.Key) != "" || len(r.Values) == 0 {
		return corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOpExists}
	}
	return corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOpIn, Values: r.Values}
}

// NodeTermsWiden reports alternatives that were meant to hold together.
var NodeTermsWiden = &Rule{
	Name:     "node-terms-widen",
	Severity: Warning,
	Summary:  "Node selector terms that read as \"and\" mean \"or\"",
	Doc: `A node need meet only one of the nodeSelectorTerms. A term that names only the
architecture or operating system, beside one that does not name it, lets in every
node of that platform. A term that only excludes nodes lets in all the rest, even
those that another term excludes.`,
	Remedy: "Put the expressions in one term.",
	checkWorkload: func(p *pass) {
		terms := p.requiredTerms()
		for i, term := range terms {
			widens := slices.ContainsFunc(terms, func(other corev1.NodeSelectorTerm) bool {
				return (namesPlatformOnly(term) || excludesOnly(term) && !namesPlatformOnly(other)) && !sharesKey(term, other) && len(other.MatchExpressions) > 0 ||
					excludesOnly(term) && excludesOnly(other) && !sameRules(term, other)
			})
			if widens {
				p.report(p.nodeTermsPath(), Finding{
					Field: p.nodeTermsPath().Index(i),
					Title: "allows more nodes than its terms suggest",
					Detail: fmt.Sprintf("Terms are alternatives, so any node with %s will do, whatever the others ask.",
						nodeRule{NodeSelectorRequirement: term.MatchExpressions[0]}),
					Help: "put the expressions in one term",
				})
			}
		}
	},
}

func allExpressions(term corev1.NodeSelectorTerm, hold func(corev1.NodeSelectorRequirement) bool) bool {
	return len(term.MatchExpressions) > 0 && len(term.MatchFields) == 0 &&
		!slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return !hold(r) })
}

func namesPlatformOnly(term corev1.NodeSelectorTerm) bool {
	return allExpressions(term, func(r corev1.NodeSelectorRequirement) bool {
		return current(r.Key) == corev1.LabelArchStable || current(r.Key) == corev1.LabelOSStable
	})
}

func excludesOnly(term corev1.NodeSelectorTerm) bool {
	return allExpressions(term, func(r corev1.NodeSelectorRequirement) bool {
		return r.Operator == corev1.NodeSelectorOpNotIn || r.Operator == corev1.NodeSelectorOpDoesNotExist
	})
}

func sharesKey(a, b corev1.NodeSelectorTerm) bool {
	return slices.ContainsFunc(a.MatchExpressions, func(x corev1.NodeSelectorRequirement) bool {
		return slices.ContainsFunc(b.MatchExpressions, func(y corev1.NodeSelectorRequirement) bool { return current(x.Key) == current(y.Key) })
	})
}

func sameRules(a, b corev1.NodeSelectorTerm) bool { return encode(&a) == encode(&b) }
