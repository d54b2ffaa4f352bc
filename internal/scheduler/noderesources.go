package scheduler

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

type quantity = resource.Quantity

// resourceNames numbers the resources that a cluster's nodes have.
type resourceNames []corev1.ResourceName

// The resources that every cluster has.
const (
	cpu = iota
	memory
	podCount
)

// amounts has a number for each of a Model's resources: millicores for cpu.
type amounts []int64

// usage is what pods take of a node.
type usage struct {
	requested amounts
	// scored is cpu and memory with a default for each container that requests none.
	scored [2]int64
}

var scoringDefaults = corev1.ResourceList{
	corev1.ResourceCPU:    *resource.NewMilliQuantity(100, resource.DecimalSI),
	corev1.ResourceMemory: *resource.NewQuantity(200<<20, resource.DecimalSI),
}

func namesOf(nodes []node) resourceNames {
	names := resourceNames{cpu: corev1.ResourceCPU, memory: corev1.ResourceMemory, podCount: corev1.ResourcePods}
	for i := range nodes {
		for name := range nodes[i].Status.Allocatable {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names[podCount+1:])
	return names
}

// measure also returns a resource in list that no node has.
func (names resourceNames) measure(list corev1.ResourceList) (a amounts, lacking corev1.ResourceName) {
	a = make(amounts, len(names))
	for name, q := range list {
		switch r := slices.Index(names, name); {
		case r == cpu:
			a[r] = q.MilliValue()
		case r >= 0:
			a[r] = q.Value()
		case !q.IsZero():
			lacking = max(lacking, name)
		}
	}
	return a, lacking
}

func (m *Model) usageOf(spec *corev1.PodSpec) (u usage, lacking corev1.ResourceName) {
	if m.assumed != nil {
		u.requested = make(amounts, len(m.resources))
		return u, ""
	}
	pod := &corev1.Pod{Spec: *spec}
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	u.requested, lacking = m.resources.measure(requests)
	u.requested[podCount] = 1
	if !omitsRequests(spec.Containers) && !omitsRequests(spec.InitContainers) {
		u.scored = [2]int64{u.requested[cpu], u.requested[memory]}
		return u, lacking
	}
	defaults := scoringDefaults
	if resourcehelper.IsPodLevelRequestsSet(pod) {
		defaults = maps.Clone(defaults)
		maps.DeleteFunc(defaults, func(name corev1.ResourceName, _ quantity) bool { _, set := requests[name]; return set })
	}
	u.scored = scoredRequests(pod, defaults)
	return u, lacking
}

// scoredAsIncoming is what NodeResourcesFit takes the pod being scheduled to request.
// That leaves out pod-level requests, though it is charged for them once bound.
func (p *Pod) scoredAsIncoming() [2]int64 {
	if p.spec.Resources == nil || p.usage.requested[podCount] == 0 {
		return p.usage.scored
	}
	pod := &corev1.Pod{Spec: *p.spec}
	pod.Spec.Resources = nil
	return scoredRequests(pod, scoringDefaults)
}

func scoredRequests(pod *corev1.Pod, defaults corev1.ResourceList) [2]int64 {
	scored := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{NonMissingContainerRequests: defaults})
	return [2]int64{scored.Cpu().MilliValue(), scored.Memory().Value()}
}

func omitsRequests(containers []corev1.Container) bool {
	for i := range containers {
		for name := range scoringDefaults {
			if _, ok := containers[i].Resources.Requests[name]; !ok {
				return true
			}
		}
	}
	return false
}

func (u *usage) add(pod *usage, n int) {
	for r, amount := range pod.requested {
		u.requested[r] += amount * int64(n)
	}
	u.scored[cpu] += pod.scored[cpu] * int64(n)
	u.scored[memory] += pod.scored[memory] * int64(n)
}

func (u *usage) clone() usage { return usage{slices.Clone(u.requested), u.scored} }

// shortOf returns the first resource of which a node has too little for request,
// given two parts of what it holds, or -1.
func shortOf(request, allocatable, used, more amounts) int {
	for r, amount := range request {
		if amount > 0 && amount > allocatable[r]-used[r]-more[r] {
			return r
		}
	}
	return -1
}

// slots returns how many pods with the given request a node has room for. more may be nil.
func slots(request, allocatable, used, more amounts) int {
	n := int64(plenty)
	for r, amount := range request {
		if amount == 0 {
			continue
		}
		free := allocatable[r] - used[r]
		if more != nil {
			free -= more[r]
		}
		n = min(n, free/amount)
	}
	return int(max(n, 0))
}

// leastAllocated is the score of NodeResourcesFit.
func leastAllocated(allocatable amounts, requested [2]int64) int64 {
	var sum, n int64
	for r, amount := range requested {
		if allocatable[r] > 0 {
			n++
			sum += max(allocatable[r]-amount, 0) * maxScore / allocatable[r]
		}
	}
	return sum / max(n, 1)
}

// balancedAllocation is the score of NodeResourcesBalancedAllocation: how much the
// pod evens out the node's use of cpu and memory.
func balancedAllocation(allocatable amounts, used [2]int64, request amounts) int64 {
	if request[cpu] == 0 && request[memory] == 0 {
		return 0
	}
	with := balance(allocatable, [2]int64{used[cpu] + request[cpu], used[memory] + request[memory]})
	return maxScore/2 + (maxScore/2+with-balance(allocatable, used))/2
}

func balance(allocatable amounts, used [2]int64) int64 {
	if allocatable[cpu] == 0 || allocatable[memory] == 0 {
		return maxScore
	}
	share := func(r int) float64 { return min(float64(used[r])/float64(allocatable[r]), 1) }
	return int64((1 - math.Abs((share(cpu)-share(memory))/2)) * maxScore)
}

// balanceRange bounds how far any other load on a node can move balancedAllocation.
func balanceRange(allocatable, request amounts) int64 {
	return maxScore - balance(allocatable, [2]int64{request[cpu], request[memory]}) + 1
}
