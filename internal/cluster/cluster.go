// Package cluster holds what a check knows about where pods will run: nodes,
// running pods and the objects that bear on scheduling. It comes from a file or a
// live cluster, or is assumed.
package cluster

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// Source says where a Cluster came from.
type Source string

// The values of "cluster.source" in reports.
const (
	FromFile Source = "file"
	Live     Source = "live"
	Assumed  Source = "assumed"
)

// A Cluster is read-only once built. Every namespaced object has its namespace set.
type Cluster struct {
	Source Source
	// Nodes have allocatable resources filled in, and carry the taints that the
	// node controller gives for their conditions.
	Nodes []*corev1.Node
	// Groups are the ways in which the cluster can grow.
	Groups []Group
	// Pods leaves out those that have finished. One without a nodeName is Pending.
	Pods []*Pod
	// Workloads are those that exist in the cluster, as against in the input.
	Workloads []*workload.Workload
	Objects
	// Complete is true if every kind was asked for, as from a live cluster or in its
	// snapshot. A file written any other way may just leave a kind out.
	Complete bool
	// Unseen lists what a live cluster refused to show.
	Unseen []Unseen
}

// Objects are the things besides workloads that the input and the cluster can
// both hold.
type Objects struct {
	Namespaces      []*corev1.Namespace
	Services        []*corev1.Service
	Budgets         []Budget
	Autoscalers     []Autoscaler
	Claims          []*corev1.PersistentVolumeClaim
	Volumes         []*corev1.PersistentVolume
	StorageClasses  []*storagev1.StorageClass
	PriorityClasses []*schedulingv1.PriorityClass
	RuntimeClasses  []*nodev1.RuntimeClass
	LimitRanges     []*corev1.LimitRange
	// DeviceResources are the extended resources that a DeviceClass backs. They
	// need not show in any node's allocatable.
	DeviceResources []corev1.ResourceName
}

// A Pod is a pod that exists in the cluster.
type Pod struct {
	*corev1.Pod
	// Owner is the top of its chain of controllers: the Deployment, not the
	// ReplicaSet. A bare pod owns itself.
	Owner workload.Ref
	// Ready pods are the ones that disruption budgets count as healthy.
	Ready bool
}

// A Group adds nodes of one shape in one zone when that lets a Pending pod in.
type Group struct {
	Name string
	// Template is the node it adds, less the name and the hostname label.
	Template *corev1.Node
	// Headroom is how many more nodes it may add, or Unlimited.
	Headroom int
}

// Unlimited is the Headroom of a Group with no known maximum.
const Unlimited = 1 << 30

// A Budget is a PodDisruptionBudget and where it was written.
type Budget struct {
	*policyv1.PodDisruptionBudget
	Source source.Locator
}

// An Autoscaler is a HorizontalPodAutoscaler of any API version, and where it was
// written. Only its target and bounds are kept.
type Autoscaler struct {
	*autoscalingv2.HorizontalPodAutoscaler
	Source source.Locator
}

// Unseen is a kind of object that could not be listed.
type Unseen struct {
	// Resource is the API's plural, such as "poddisruptionbudgets".
	Resource string `json:"resource"`
	// Except names the namespaces in which it could be listed all the same.
	Except []string `json:"except,omitempty"`
}
