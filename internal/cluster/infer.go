package cluster

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// UnknownStrategy marks a workload that shows only in its pods: that of a custom resource,
// or one whose object was not listed. Its replicas are the pods that it has now.
const UnknownStrategy workload.StrategyType = "Unknown"

// RevisionLabels tell one version of a template from another.
var RevisionLabels = []string{appsv1.DefaultDeploymentUniqueLabelKey, placement.RolloutHashLabel, appsv1.ControllerRevisionHashLabelKey}

// controllerLabels are added to pods by their controllers, and are in no template.
var controllerLabels = append([]string{
	appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel, workload.DaemonGenerationLabel,
	batchv1.ControllerUidLabel, batchv1.JobNameLabel, batchv1.JobCompletionIndexAnnotation, "controller-uid", "job-name",
}, RevisionLabels...)

// inferWorkload works back from pods, none of them terminating, to the workload that
// makes them.
func (b *Builder) inferWorkload(owner workload.Ref, pods []*Pod) *workload.Workload {
	pod := newest(pods)
	w := &workload.Workload{Ref: owner, Strategy: workload.Strategy{Type: UnknownStrategy}, Template: TemplateOf(pod)}
	// A replacement gets today's policies, not those that placed this pod.
	if receipt, ok := ReceiptOf(pod.Pod); ok && b.seesPolicies(pod.Namespace) {
		placement.SetFields(&w.Template.Spec, receipt.Original)
		unmergeRules(&w.Template.Spec, pod.Labels)
	}
	w.Selector = &metav1.LabelSelector{MatchLabels: commonLabels(pods)}
	if owner.Kind != workload.DaemonSet {
		w.Replicas = new(int32(len(pods)))
	}
	if owner.Kind == workload.StatefulSet {
		b.inferClaimTemplates(w, pod)
	}
	return w
}

func newest(pods []*Pod) *Pod {
	return slices.MaxFunc(pods, func(a, b *Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

func commonLabels(pods []*Pod) map[string]string {
	common := TemplateLabels(pods[0].Labels)
	maps.DeleteFunc(common, func(key, value string) bool {
		return slices.ContainsFunc(pods, func(p *Pod) bool {
			other, ok := p.Labels[key]
			return !ok || other != value
		})
	})
	return common
}

// TemplateLabels returns a copy of a pod's labels, less those that its controller added.
func TemplateLabels(podLabels map[string]string) map[string]string {
	own := maps.Clone(podLabels)
	maps.DeleteFunc(own, func(key, _ string) bool { return slices.Contains(controllerLabels, key) })
	return own
}

// TemplateOf undoes what the controller, the API server and the scheduler did to a pod.
func TemplateOf(p *Pod) corev1.PodTemplateSpec {
	t := corev1.PodTemplateSpec{Spec: *p.Spec.DeepCopy()}
	t.Annotations = p.Annotations
	t.Labels = TemplateLabels(p.Labels)
	t.Spec.NodeName = ""
	unmergeRules(&t.Spec, p.Labels)
	if p.Owner.Kind == workload.DaemonSet {
		unpin(t.Spec.Affinity)
	}
	return t
}

func unmergeRules(spec *corev1.PodSpec, podLabels map[string]string) {
	for i := range spec.TopologySpreadConstraints {
		c := &spec.TopologySpreadConstraints[i]
		c.MatchLabelKeys = unmergeKeys(c.LabelSelector, c.MatchLabelKeys, nil, podLabels)
	}
	for _, term := range podAffinityTerms(spec.Affinity) {
		term.MatchLabelKeys = unmergeKeys(term.LabelSelector, term.MatchLabelKeys, term.MismatchLabelKeys, podLabels)
	}
}

// unmergeKeys takes out of a stored pod's selector the requirements that its label keys
// put there, and returns its matchLabelKeys. A selector that names the pod's own
// revision, as the webhook writes them, comes to the same thing.
func unmergeKeys(selector *metav1.LabelSelector, match, mismatch []string, podLabels map[string]string) []string {
	if selector == nil {
		return match
	}
	isOwnRevision := func(key, value string) bool {
		if !slices.Contains(RevisionLabels, key) || podLabels[key] != value {
			return false
		}
		if !slices.Contains(match, key) {
			match = append(match, key)
		}
		return true
	}
	selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		if len(r.Values) != 1 {
			return false
		}
		if r.Operator == metav1.LabelSelectorOpNotIn {
			return slices.Contains(mismatch, r.Key)
		}
		return slices.Contains(match, r.Key) || isOwnRevision(r.Key, r.Values[0])
	})
	for _, key := range RevisionLabels {
		if value, ok := selector.MatchLabels[key]; ok && isOwnRevision(key, value) {
			delete(selector.MatchLabels, key)
		}
	}
	return match
}

func podAffinityTerms(a *corev1.Affinity) []*corev1.PodAffinityTerm {
	var terms []*corev1.PodAffinityTerm
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			terms = append(terms, &required[i])
		}
		for i := range preferred {
			terms = append(terms, &preferred[i].PodAffinityTerm)
		}
	}
	if a != nil && a.PodAffinity != nil {
		add(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a != nil && a.PodAntiAffinity != nil {
		add(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms
}

// unpin removes the term that ties a DaemonSet's pod to its node. It took the place of
// the template's own terms, which are lost.
func unpin(a *corev1.Affinity) {
	if a != nil && a.NodeAffinity != nil {
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}
}

// inferClaimTemplates turns the volumes that are named after the pod back into templates.
func (b *Builder) inferClaimTemplates(w *workload.Workload, pod *Pod) {
	w.Template.Spec.Volumes = slices.DeleteFunc(w.Template.Spec.Volumes, func(v corev1.Volume) bool {
		if v.PersistentVolumeClaim == nil || v.PersistentVolumeClaim.ClaimName != v.Name+"-"+pod.Name {
			return false
		}
		template := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: v.Name}}
		if claim, ok := b.entries[key{"PersistentVolumeClaim", pod.Namespace, v.PersistentVolumeClaim.ClaimName}].Object.(*corev1.PersistentVolumeClaim); ok {
			template.Spec = claim.Spec
			template.Spec.VolumeName = ""
		}
		w.ClaimTemplates = append(w.ClaimTemplates, template)
		return true
	})
}

// addInjected gives w's template the containers that a webhook adds to its pods, such
// as a service mesh's proxy: a replacement will need room for them too.
func addInjected(w *workload.Workload, pods []*Pod) {
	spec, running := &w.Template.Spec, &newest(pods).Spec
	injected := func(own, all []corev1.Container) []corev1.Container {
		for _, c := range all {
			named := func(other corev1.Container) bool { return other.Name == c.Name }
			if !slices.ContainsFunc(spec.Containers, named) && !slices.ContainsFunc(spec.InitContainers, named) {
				own = append(slices.Clip(own), c)
			}
		}
		return own
	}
	// A pod that lacks one of the template's containers is from another version, and
	// what more it has need not have been injected.
	for _, c := range spec.Containers {
		if !slices.ContainsFunc(running.Containers, func(other corev1.Container) bool { return other.Name == c.Name }) {
			return
		}
	}
	spec.InitContainers = injected(spec.InitContainers, running.InitContainers)
	spec.Containers = injected(spec.Containers, running.Containers)
}
