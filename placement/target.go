package placement

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// RolloutHashLabel is to an Argo Rollout what pod-template-hash is to a Deployment.
const RolloutHashLabel = "rollouts-pod-template-hash"

// A Target is the workload that rules are merged into.
type Target struct {
	// Kind is the workload's kind, such as Deployment.
	Kind      string
	Namespace string
	// Selector is the workload's spec.selector, or nil where it is unknown.
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
	// Admitted says that Template holds an actual pod as an admission webhook
	// sees it. The two tolerations that the API server injected then count as
	// absent, and the pod's revision is written into selectors rather than left
	// to matchLabelKeys, so that the pod can be created again from its own YAML.
	Admitted bool
}

func (t *Target) pod() pod { return t.Template.Labels }

// revisionKey returns the label that tells a workload's revisions apart, if
// spreading should count them apart. A StatefulSet has such a label, but its
// pods are replaced one by one: counting by it lets new replicas join old ones.
func (t *Target) revisionKey() string {
	switch t.Kind {
	case "Deployment":
		return appsv1.DefaultDeploymentUniqueLabelKey
	case "Rollout":
		return RolloutHashLabel
	}
	return ""
}

func (t *Target) isJob() bool { return t.Kind == "Job" || t.Kind == "CronJob" }

// hasReplicas reports whether the spread shorthand applies.
func (t *Target) hasReplicas() bool { return !t.isJob() && t.Kind != "DaemonSet" && t.Kind != "Pod" }

// generatedJobLabel reports whether Kubernetes adds the label to a Job's pods.
// Such labels are unknown until the Job exists, and some differ from pod to pod.
func generatedJobLabel(key, _ string) bool {
	switch key {
	case batchv1.JobNameLabel, batchv1.ControllerUidLabel, batchv1.JobCompletionIndexAnnotation, "job-name", "controller-uid":
		return true
	}
	return false
}

// ownSelector returns a selector for the workload's pods, or nil if none is known.
func (t *Target) ownSelector(siblingKeys []v1alpha1.LabelKey) *metav1.LabelSelector {
	var own map[string]string
	if t.isJob() {
		own = maps.Clone(t.Template.Labels)
		maps.DeleteFunc(own, generatedJobLabel)
	} else if s := t.Selector; s != nil && len(s.MatchLabels)+len(s.MatchExpressions) > 0 {
		return s
	}
	if len(own) == 0 {
		own = map[string]string{}
		for _, key := range siblingKeys {
			if value, ok := t.Template.Labels[string(key)]; ok {
				own[string(key)] = value
			}
		}
	}
	if len(own) == 0 {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: own}
}

// fit completes the selector and matchLabelKeys of one of a layer's rules. It
// reports false if the rule needs the workload's selector and that is unknown.
func (t *Target) fit(selector **metav1.LabelSelector, keys *[]string, l *Layer, fill bool) bool {
	if *selector == nil {
		if !fill {
			return true
		}
		own := t.ownSelector(l.SiblingLabelKeys)
		if own == nil {
			return false
		}
		*selector = own
		// The API server refuses a pod with a key in both.
		if inOwn := func(key string) bool { return timesNamed(own, key) > 0 }; slices.ContainsFunc(*keys, inOwn) {
			*keys = slices.DeleteFunc(slices.Clone(*keys), inOwn)
		}
	}
	key := t.revisionKey()
	if hash, ok := t.Template.Labels[key]; ok && t.Admitted && slices.Contains(*keys, key) {
		s := **selector
		s.MatchExpressions = append(slices.Clip(s.MatchExpressions),
			metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{hash}})
		*selector = &s
		*keys = slices.DeleteFunc(slices.Clone(*keys), func(k string) bool { return k == key })
	}
	return true
}

// timesNamed counts the requirements of s on key.
func timesNamed(s *metav1.LabelSelector, key string) int {
	n := 0
	if _, ok := s.MatchLabels[key]; ok {
		n++
	}
	for _, r := range s.MatchExpressions {
		if r.Key == key {
			n++
		}
	}
	return n
}

// fitSelectors fits all of a block's rules, leaving out those that it cannot.
func (m *merger) fitSelectors(s *ruleSet, l *Layer) {
	fill := l.MissingSelectors != v1alpha1.KeepSelectors
	fitTerms := func(terms *podTerms, fill bool) {
		fit := func(t *corev1.WeightedPodAffinityTerm) bool {
			return m.target.fit(&t.PodAffinityTerm.LabelSelector, &t.PodAffinityTerm.MatchLabelKeys, l, fill)
		}
		terms.required, terms.preferred = keepFitted(m, terms.required, fit), keepFitted(m, terms.preferred, fit)
	}
	fitTerms(&s.podAffinity, false)
	fitTerms(&s.podAntiAffinity, fill)
	s.constraints = keepFitted(m, s.constraints, func(c *corev1.TopologySpreadConstraint) bool {
		return m.target.fit(&c.LabelSelector, &c.MatchLabelKeys, l, fill)
	})
}

func keepFitted[T any](m *merger, rules []rule[T], fit func(*T) bool) []rule[T] {
	kept := rules[:0]
	for i := range rules {
		if r := &rules[i]; fit(&r.value) {
			kept = append(kept, *r)
		} else {
			m.skip(r.from, r.value, UnknownSiblings, Origin{})
		}
	}
	return kept
}
