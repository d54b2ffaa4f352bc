package controller

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/workload"
)

// A placer works out placement in one namespace. Admission and status both go
// through it, so that "what a pod would get now" is what it would get.
type placer struct {
	inventory *inventory.Inventory
	policies  *policy.Set
	namespace *corev1.Namespace
}

// untouchable reports whether pod is a DaemonSet's or a mirror of a static pod.
func untouchable(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && workload.Kind(owner.Kind) == workload.DaemonSet || (&cluster.Pod{Pod: pod}).Mirror()
}

// matchPod matches what render would see of pod's workload, and aims the match at pod.
func (p placer) matchPod(owner inventory.Workload, pod *corev1.Pod) policy.Match {
	w, written := *owner.Workload, cluster.TemplateLabels(pod.Labels)
	switch {
	case metav1.GetControllerOfNoCopy(pod) == nil:
		w.Labels, w.GenerateName, written = pod.Labels, pod.GenerateName, pod.Labels
		if w.GenerateName != "" && strings.HasPrefix(w.Name, w.GenerateName) {
			w.Name = "" // not yet chosen at admission
		}
	case owner.HasTemplate && (w.Kind == workload.Job || w.Kind == workload.CronJob):
		// A Job's pod labels are its selector, so those that webhooks add must not count.
		pod = new(*pod)
		pod.Labels = maps.Clone(pod.Labels)
		maps.DeleteFunc(pod.Labels, func(key, _ string) bool {
			return labels.Set(written).Has(key) && !labels.Set(owner.Template.Labels).Has(key)
		})
	}
	w.Template.Labels = written
	return p.policies.Match(&w, p.namespace.Labels).ForPod(pod)
}

// admit is [policy.Match.Admit] for a pod or template with the given spec.
func (p placer) admit(m policy.Match, spec *corev1.PodSpec) (*policy.Result, error) {
	return m.Admit(func(r *policy.Result) error {
		if err := p.keepsImposedSelectors(spec, r.Fields.NodeSelector); err != nil {
			return fmt.Errorf("%s: %w", r.Workload, err)
		}
		return nil
	})
}

const namespaceNodeSelector = "scheduler.alpha.kubernetes.io/node-selector"

// keepsImposedSelectors mirrors the RuntimeClass and PodNodeSelector admission plugins.
// They run again after a webhook, and refuse a pod that contradicts what they put in.
func (p placer) keepsImposedSelectors(before *corev1.PodSpec, after map[string]string) error {
	keeps := func(imposed map[string]string, by string) error {
		for _, key := range slices.Sorted(maps.Keys(imposed)) {
			if value, ok := after[key]; ok && value != imposed[key] {
				return fmt.Errorf("the API server would refuse nodeSelector %s=%s, since %s sets it to %s", key, value, by, imposed[key])
			}
		}
		return nil
	}
	if name := before.RuntimeClassName; name != nil {
		if class := p.inventory.RuntimeClass(*name); class != nil && class.Scheduling != nil {
			if err := keeps(class.Scheduling.NodeSelector, "RuntimeClass/"+*name); err != nil {
				return err
			}
		}
	}
	// The plugin is optional; where it is on, the pod already has the selector.
	imposed, _ := labels.ConvertSelectorToLabelsMap(p.namespace.Annotations[namespaceNodeSelector])
	maps.DeleteFunc(imposed, func(key, value string) bool { return before.NodeSelector[key] != value })
	return keeps(imposed, "its namespace")
}
