package scheduler

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/placement"
)

// admission holds what the API server's defaults and its Priority, RuntimeClass and
// LimitRanger plugins add to a pod before the scheduler sees it.
type admission struct {
	priorityClasses map[string]*schedulingv1.PriorityClass
	runtimeClasses  map[string]*nodev1.RuntimeClass
	// defaultRequests are those of each namespace's LimitRanges.
	defaultRequests map[string]corev1.ResourceList
}

func newAdmission(c *cluster.Cluster) admission {
	a := admission{
		priorityClasses: map[string]*schedulingv1.PriorityClass{
			"system-cluster-critical": {Value: 2_000_000_000},
			"system-node-critical":    {Value: 2_000_001_000},
		},
		runtimeClasses:  map[string]*nodev1.RuntimeClass{},
		defaultRequests: map[string]corev1.ResourceList{},
	}
	// A dump of nodes and pods alone still shows the classes that those pods use.
	for _, p := range c.Pods {
		if name := p.Spec.PriorityClassName; name != "" && p.Spec.Priority != nil && a.priorityClasses[name] == nil {
			a.priorityClasses[name] = &schedulingv1.PriorityClass{Value: *p.Spec.Priority, PreemptionPolicy: p.Spec.PreemptionPolicy}
		}
		if name := p.Spec.RuntimeClassName; name != nil && a.runtimeClasses[*name] == nil {
			a.runtimeClasses[*name] = &nodev1.RuntimeClass{Overhead: &nodev1.Overhead{PodFixed: p.Spec.Overhead}}
		}
	}
	for _, class := range c.PriorityClasses {
		a.priorityClasses[class.Name] = class
		if known := a.priorityClasses[""]; class.GlobalDefault && (known == nil || class.Value < known.Value) {
			a.priorityClasses[""] = class
		}
	}
	for _, class := range c.RuntimeClasses {
		a.runtimeClasses[class.Name] = class
	}
	for _, r := range c.LimitRanges {
		for _, l := range r.Spec.Limits {
			if l.Type == corev1.LimitTypeContainer {
				a.defaultRequests[r.Namespace] = firstOf(a.defaultRequests[r.Namespace], l.DefaultRequest, l.Default, l.Max, l.Min)
			}
		}
	}
	return a
}

func (a *admission) priority(spec *corev1.PodSpec) int32 {
	if spec.Priority != nil {
		return *spec.Priority
	}
	if class := a.priorityClasses[spec.PriorityClassName]; class != nil {
		return class.Value
	}
	return 0
}

// admit returns the spec that the API server would store, and notes in p why it
// would not.
func (m *Model) admit(p *Pod, written *corev1.PodSpec) *corev1.PodSpec {
	a, spec := &m.admission, new(*written)
	onWorkload, onPods := placement.Validate(spec, p.Labels, nil)
	if errs := slices.Concat(onWorkload, onPods); len(errs) > 0 {
		p.Refused = errs[0].Error()
	}

	p.Priority = a.priority(spec)
	if class := a.priorityClasses[spec.PriorityClassName]; class != nil && spec.PreemptionPolicy == nil {
		spec.PreemptionPolicy = class.PreemptionPolicy
	} else if class == nil && spec.PriorityClassName != "" {
		m.missingClass(p, "PriorityClass", spec.PriorityClassName, len(m.cluster.PriorityClasses))
	}
	if name := spec.RuntimeClassName; name != nil && *name != "" {
		if class := a.runtimeClasses[*name]; class != nil {
			applyRuntimeClass(p, spec, class)
		} else {
			m.missingClass(p, "RuntimeClass", *name, len(m.cluster.RuntimeClasses))
		}
	}
	if m.assumed == nil {
		defaultRequests(spec, a.defaultRequests[p.Owner.Namespace])
	}
	return spec
}

// missingClass refuses p, unless the class may exist out of sight.
func (m *Model) missingClass(p *Pod, kind, name string, listed int) {
	switch {
	case m.assumed != nil:
	case listed == 0 && !m.seesAll():
		p.doubt(fmt.Sprintf("it needs the %s %s, and the cluster shows none of that kind", kind, name))
	default:
		p.Refused = fmt.Sprintf("no %s is named %s", kind, name)
	}
}

// seesAll reports whether a kind with no objects is known to have none, and was not
// just left out of a file.
func (m *Model) seesAll() bool { return m.cluster.Complete && len(m.cluster.Unseen) == 0 }

func applyRuntimeClass(p *Pod, spec *corev1.PodSpec, class *nodev1.RuntimeClass) {
	if class.Overhead != nil {
		spec.Overhead = class.Overhead.PodFixed
	}
	if class.Scheduling == nil {
		return
	}
	spec.Tolerations = slices.Concat(spec.Tolerations, class.Scheduling.Tolerations)
	for _, key := range slices.Sorted(maps.Keys(class.Scheduling.NodeSelector)) {
		value := class.Scheduling.NodeSelector[key]
		if own, ok := spec.NodeSelector[key]; ok && own != value {
			p.Refused = fmt.Sprintf("its nodeSelector and that of the RuntimeClass %s differ on %s", class.Name, key)
		}
		spec.NodeSelector = withLabel(spec.NodeSelector, key, value)
	}
}

// defaultRequests lets a missing request take the limit, or else the namespace's default.
func defaultRequests(spec *corev1.PodSpec, defaults corev1.ResourceList) {
	fill := func(containers []corev1.Container) []corev1.Container {
		containers = slices.Clone(containers)
		for i := range containers {
			r := &containers[i].Resources
			r.Requests = firstOf(r.Requests, r.Limits, defaults)
		}
		return containers
	}
	spec.Containers, spec.InitContainers = fill(spec.Containers), fill(spec.InitContainers)
	if spec.Resources == nil || len(spec.Resources.Limits) == 0 {
		return
	}
	containers := resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(containers, func(name corev1.ResourceName, _ quantity) bool {
		return name != corev1.ResourceCPU && name != corev1.ResourceMemory
	})
	spec.Resources = &corev1.ResourceRequirements{Requests: firstOf(spec.Resources.Requests, containers, spec.Resources.Limits)}
}

// firstOf takes each resource from the first list that has it.
func firstOf(lists ...corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	for _, list := range slices.Backward(lists) {
		maps.Copy(merged, list)
	}
	return merged
}
