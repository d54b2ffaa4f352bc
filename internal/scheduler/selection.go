package scheduler

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	labelop "k8s.io/apimachinery/pkg/selection"
)

// A selection picks pods by their labels and namespace.
type selection struct {
	selector   labels.Selector
	namespaces []string
	// namespaceSelector is nil if only the listed namespaces count.
	namespaceSelector labels.Selector
}

// parseSelector merges label keys into a selector as the API server does. One that
// does not parse selects nothing: validation has refused its pod.
func parseSelector(written *metav1.LabelSelector, podLabels map[string]string, match, mismatch []string) labels.Selector {
	if written == nil {
		return labels.Nothing()
	}
	merged := *written
	add := func(keys []string, op metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, ok := podLabels[key]; ok {
				r := metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}}
				merged.MatchExpressions = append(slices.Clip(merged.MatchExpressions), r)
			}
		}
	}
	add(match, metav1.LabelSelectorOpIn)
	add(mismatch, metav1.LabelSelectorOpNotIn)
	selector, err := metav1.LabelSelectorAsSelector(&merged)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (s *selection) selects(p *Pod) bool {
	inScope := slices.Contains(s.namespaces, p.Owner.Namespace) ||
		s.namespaceSelector != nil && s.namespaceSelector.Matches(labels.Set(p.namespaceLabels))
	return inScope && s.selector.Matches(labels.Set(p.Labels))
}

func (s *selection) selectsNothing() bool {
	_, selectable := s.selector.Requirements()
	return !selectable
}

// demands calls yield for each requirement that lists the values a label must have.
func (s *selection) demands(yield func(key string, values []string) bool) {
	requirements, _ := s.selector.Requirements()
	for i := range requirements {
		r := &requirements[i]
		if op := r.Operator(); (op == labelop.In || op == labelop.Equals) && !yield(r.Key(), r.ValuesUnsorted()) {
			return
		}
	}
}

// mentions reports whether the selector looks at a label.
func (s *selection) mentions(key string) bool {
	requirements, _ := s.selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == key })
}
