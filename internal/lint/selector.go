package lint

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// stampedKeys lists the labels that a controller adds to those of the template.
func stampedKeys(kind workload.Kind) []string {
	switch kind {
	case workload.Deployment:
		return []string{appsv1.DefaultDeploymentUniqueLabelKey}
	case workload.Rollout:
		return []string{placement.RolloutHashLabel}
	case workload.StatefulSet:
		return []string{appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel}
	case workload.DaemonSet:
		return []string{appsv1.ControllerRevisionHashLabelKey, workload.DaemonGenerationLabel}
	case workload.Job, workload.CronJob:
		return []string{batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name", batchv1.JobCompletionIndexAnnotation}
	}
	return nil
}

// RevisionKey returns the label that tells a workload's revisions apart, if its
// rules may count by it.
func RevisionKey(kind workload.Kind) string {
	if kind == workload.Deployment || kind == workload.Rollout {
		return stampedKeys(kind)[0]
	}
	return ""
}

// podLabels are the labels of a set of pods.
type podLabels struct {
	fixed map[string]string
	// stamped keys are present, with values that are not known beforehand.
	stamped []string
}

func templateLabels(w *workload.Workload) podLabels {
	return podLabels{fixed: w.Template.Labels, stamped: stampedKeys(w.Kind)}
}

func (l podLabels) has(key string) bool {
	_, ok := l.fixed[key]
	return ok || slices.Contains(l.stamped, key)
}

// matches reports whether s can select the pods. A nil selector selects none.
func (l podLabels) matches(s *metav1.LabelSelector) bool {
	if s == nil {
		return false
	}
	for key, want := range s.MatchLabels {
		if !l.canBe(key, want) {
			return false
		}
	}
	for _, r := range s.MatchExpressions {
		if !l.meets(r) {
			return false
		}
	}
	return true
}

func (l podLabels) canBe(key string, values ...string) bool {
	if value, ok := l.fixed[key]; ok {
		return slices.Contains(values, value)
	}
	return slices.Contains(l.stamped, key)
}

func (l podLabels) meets(r metav1.LabelSelectorRequirement) bool {
	switch r.Operator {
	case metav1.LabelSelectorOpIn:
		return l.canBe(r.Key, r.Values...)
	case metav1.LabelSelectorOpNotIn:
		value, ok := l.fixed[r.Key]
		return !ok || !slices.Contains(r.Values, value)
	case metav1.LabelSelectorOpExists:
		return l.has(r.Key)
	default:
		return !l.has(r.Key)
	}
}

// requirements returns a selector's two halves as one list, in a fixed order.
func requirements(s *metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	all := make([]metav1.LabelSelectorRequirement, 0, len(s.MatchLabels)+len(s.MatchExpressions))
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		all = append(all, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{s.MatchLabels[key]}})
	}
	return append(all, s.MatchExpressions...)
}

// nearlyMatches returns the label of the pods that s seems to have meant: the
// value it asks for under another key, or a value a slip away from it. It
// returns "" unless every requirement that the pods fail is such a near miss.
func (l podLabels) nearlyMatches(s *metav1.LabelSelector) string {
	var meant string
	for _, r := range requirements(s) {
		if l.meets(r) {
			continue
		}
		if meant = l.resembling(r); meant == "" {
			return ""
		}
	}
	return meant
}

func (l podLabels) resembling(r metav1.LabelSelectorRequirement) string {
	if r.Operator != metav1.LabelSelectorOpIn {
		return ""
	}
	if value, ok := l.fixed[r.Key]; ok {
		if slices.ContainsFunc(r.Values, func(v string) bool { return isSlip(v, value) }) {
			return r.Key + "=" + value
		}
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(l.fixed)) {
		if value := l.fixed[key]; value != "true" && value != "" && slices.Contains(r.Values, value) {
			return key + "=" + value
		}
	}
	return ""
}

// describeSelector writes a selector as kubectl's -l flag takes it.
func describeSelector(s *metav1.LabelSelector) string {
	if len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
		return "{}"
	}
	return metav1.FormatLabelSelector(s)
}

// OwnSelector returns the selector that picks a workload's pods, or nil if it has none.
func OwnSelector(w *workload.Workload) *metav1.LabelSelector {
	if w.Selector != nil || len(w.Template.Labels) == 0 {
		return w.Selector
	}
	return &metav1.LabelSelector{MatchLabels: w.Template.Labels}
}

// labelName returns a label key without its prefix.
func labelName(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }

// isStamped reports whether some controller adds a label of this key.
func isStamped(key string) bool {
	return slices.ContainsFunc([]workload.Kind{workload.Deployment, workload.Rollout, workload.StatefulSet, workload.DaemonSet, workload.Job},
		func(kind workload.Kind) bool { return slices.Contains(stampedKeys(kind), key) })
}

// namesOnePod reports whether each pod of a workload has its own value for a label.
func namesOnePod(key string) bool {
	return key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel || key == batchv1.JobCompletionIndexAnnotation
}

// SelectsOwnPods reports whether a term's selector and label keys match the workload's own pods.
func SelectsOwnPods(w *workload.Workload, t Term) bool {
	labels := templateLabels(w)
	return labels.matches(*t.Selector) && (t.Pod == nil || !slices.ContainsFunc(t.Pod.MismatchLabelKeys, labels.has))
}

// CountsOtherRevisions reports whether a term leaves out the pods of its own revision.
func CountsOtherRevisions(w *workload.Workload, t Term) bool {
	return t.Pod != nil && slices.Contains(t.Pod.MismatchLabelKeys, RevisionKey(w.Kind))
}
