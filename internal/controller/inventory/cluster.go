package inventory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// MaxClusterPods bounds the memory that a Cluster takes.
const MaxClusterPods = 20_000

// Cluster returns the nodes, the pods that are bound to them, and the other objects
// that bear on an install; it has no Workloads. Where there are more than
// MaxClusterPods pods, it has only those that one of needed selects, and all is false.
func (inv *Inventory) Cluster(needed []labels.Selector) (c *cluster.Cluster, all bool, err error) {
	var b cluster.Builder
	for _, kind := range settingKinds {
		s := inv.shelves[kind]
		for _, r := range s.all() {
			b.Add(cluster.Entry{Object: r.unpack(s.kind)})
		}
	}

	pods := inv.shelves[string(workload.Pod)].all()
	all = len(pods) <= MaxClusterPods
	if !all && len(needed) == 0 {
		pods = nil
	}
	isNeeded := func(pod *corev1.Pod) bool {
		return all || slices.ContainsFunc(needed, func(s labels.Selector) bool { return s.Matches(labels.Set(pod.Labels)) })
	}
	shapes := map[Shape]*corev1.Pod{}
	owners := map[*corev1.Pod]workload.Ref{}
	for _, r := range pods {
		if r.node.Value() == "" || len(owners) == MaxClusterPods {
			continue
		}
		shape, seen := shapes[Shape{r.packed}]
		if !seen {
			if shape = (Shape{r.packed}).Pod(); !isNeeded(shape) {
				shape = nil
			}
			shapes[Shape{r.packed}] = shape
		}
		if shape != nil {
			pod := *shape
			pod.Name, pod.Spec.NodeName, pod.Status.Phase = r.name, r.node.Value(), corev1.PodRunning
			owners[&pod] = inv.workloadOfPod(r)
			b.Add(cluster.Entry{Object: &pod})
		}
	}

	if c, err = b.Build(cluster.Live, cluster.GrowsIfShown); err != nil {
		return nil, false, err
	}
	c.Workloads = nil
	for _, pod := range c.Pods {
		pod.Owner = owners[pod.Pod]
	}
	return c, all, nil
}
