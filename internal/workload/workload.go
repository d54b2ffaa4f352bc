// Package workload gives one shape to everything that makes pods, whether it was
// read from a file or from a cluster.
package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/source"
)

// Kind is a workload's Kubernetes kind. For the pods of a custom resource, which
// only a cluster shows, it is that resource's kind.
type Kind string

// The kinds whose pod templates kubestow reads.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	ReplicaSet  Kind = "ReplicaSet"
	Job         Kind = "Job"
	CronJob     Kind = "CronJob"
	Pod         Kind = "Pod"
	Rollout     Kind = "Rollout" // Argo Rollouts
)

// BuiltInKinds names those that are Kubernetes' own.
var BuiltInKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Pod"}

// A Ref identifies a workload within one cluster.
type Ref struct {
	Kind      Kind
	Namespace string
	// Name is empty for an object that has only a generateName.
	Name string
}

// String returns "Kind/name".
func (r Ref) String() string { return string(r.Kind) + "/" + r.Name }

// A Workload is a pod template and what its controller does with it. Fields hold
// what the user wrote, with no API defaults filled in. Workloads are shared
// between goroutines: to change one, copy it.
type Workload struct {
	Ref
	GenerateName string
	Labels       map[string]string
	Annotations  map[string]string

	// Selector is nil where the object has none, as is usual for Jobs and Pods.
	Selector *metav1.LabelSelector
	// Template is, for a bare Pod, its own labels, annotations and spec.
	Template corev1.PodTemplateSpec
	// Replicas is spec.replicas or, for a Job or CronJob, the pods that run at once.
	Replicas *int32
	Strategy Strategy
	// ClaimTemplates are a StatefulSet's volumeClaimTemplates.
	ClaimTemplates []corev1.PersistentVolumeClaim
	// MidUpdate is true for a workload in a cluster whose controller still replaces some pods
	// from an older template, which is placed differently.
	MidUpdate bool

	// Source locates paths that start at the object's root. It is nil for a
	// workload that came from a live cluster.
	Source source.Locator
}

// StrategyType says how a controller replaces its pods.
type StrategyType string

// The empty StrategyType means RollingUpdate, as does a Rollout's canary.
const (
	RollingUpdate StrategyType = "RollingUpdate"
	Recreate      StrategyType = "Recreate"
	OnDelete      StrategyType = "OnDelete"
	BlueGreen     StrategyType = "BlueGreen"
)

// Strategy gathers the settings that order a controller's steps.
type Strategy struct {
	Type           StrategyType
	MaxSurge       *intstr.IntOrString
	MaxUnavailable *intstr.IntOrString

	// The rest apply to StatefulSets only.
	Partition     int32
	FirstOrdinal  int32
	PodManagement appsv1.PodManagementPolicyType
}

// String returns "Kind/name", with the generateName where there is no name.
func (w *Workload) String() string {
	return string(w.Kind) + "/" + cmp.Or(w.Name, w.GenerateName)
}

// TemplatePath leads to the mapping that holds the pods' metadata and spec.
func (w *Workload) TemplatePath() source.Path {
	switch w.Kind {
	case Pod:
		return nil
	case CronJob:
		return source.Path{"spec", "jobTemplate", "spec", "template"}
	default:
		return source.Path{"spec", "template"}
	}
}

// PodSpecPath leads to the pods' spec.
func (w *Workload) PodSpecPath() source.Path { return w.TemplatePath().Key("spec") }

// StrategyPath leads to the mapping that holds maxSurge and maxUnavailable.
func (w *Workload) StrategyPath() source.Path {
	switch w.Kind {
	case Deployment:
		return source.Path{"spec", "strategy", "rollingUpdate"}
	case Rollout:
		return source.Path{"spec", "strategy", "canary"}
	default:
		return source.Path{"spec", "updateStrategy", "rollingUpdate"}
	}
}

// Locate returns where the field at path, or its nearest ancestor, was written.
func (w *Workload) Locate(path source.Path) source.Position { return source.Locate(w.Source, path) }

// DaemonGenerationLabel is on every pod of a DaemonSet, and on no other controller's.
const DaemonGenerationLabel = "pod-template-generation"
