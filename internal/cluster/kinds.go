package cluster

import (
	"reflect"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// An Object is a pointer to the Go type of one of the [Kinds].
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// A Kind is a kind of object that a Cluster is built from.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the API's plural. It is empty for kinds that exist only in files.
	Resource string
	Traits   Traits

	goType reflect.Type
	trim   func(Object) Object
}

// Traits say how to treat a Kind.
type Traits uint8

// The traits.
const (
	Namespaced Traits = 1 << iota
	// Optional kinds are not served by every cluster.
	Optional
	// inInput kinds have a place in Objects.
	inInput
)

// Is reports whether k has a trait.
func (k *Kind) Is(trait Traits) bool { return k.Traits&trait != 0 }

// Kinds lists the kinds, in the order in which a snapshot has them.
var Kinds = sync.OnceValue(func() []*Kind {
	core, apps, batch, own := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, batchv1.SchemeGroupVersion, v1alpha1.GroupVersion
	return []*Kind{
		newKind(own.WithKind("Snapshot"), "", 0, func(s *Snapshot) *Snapshot { return s }),
		newKind(own.WithKind("NodeGroup"), "", 0, func(g *NodeGroup) *NodeGroup { return g }),
		newKind(core.WithKind("Node"), "nodes", 0, trimNode),
		newKind(core.WithKind("Namespace"), "namespaces", inInput, trimNamespace),
		newKind(core.WithKind("ConfigMap"), "configmaps", Namespaced, trimConfigMap),
		newKind(schema.GroupVersionKind{Group: "admissionregistration.k8s.io", Version: "v1", Kind: webhookKind}, "mutatingwebhookconfigurations", 0, trimWebhook),
		newKind(own.WithKind(v1alpha1.ClusterPlacementPolicyKind), "clusterplacementpolicies", Optional, trimClusterPolicy),
		newKind(own.WithKind(v1alpha1.PlacementPolicyKind), "placementpolicies", Namespaced|Optional, trimPolicy),
		newKind(schedulingv1.SchemeGroupVersion.WithKind("PriorityClass"), "priorityclasses", inInput, trimPriorityClass),
		newKind(nodev1.SchemeGroupVersion.WithKind("RuntimeClass"), "runtimeclasses", inInput, trimRuntimeClass),
		newKind(schema.GroupVersionKind{Group: "resource.k8s.io", Version: "v1", Kind: "DeviceClass"}, "deviceclasses", Optional|inInput, trimDeviceClass),
		newKind(storagev1.SchemeGroupVersion.WithKind("StorageClass"), "storageclasses", inInput, trimStorageClass),
		newKind(core.WithKind("PersistentVolume"), "persistentvolumes", inInput, trimVolume),
		newKind(core.WithKind("PersistentVolumeClaim"), "persistentvolumeclaims", Namespaced|inInput, trimClaim),
		newKind(core.WithKind("LimitRange"), "limitranges", Namespaced|inInput, trimLimitRange),
		newKind(core.WithKind("Service"), "services", Namespaced|inInput, trimService),
		newKind(policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), "poddisruptionbudgets", Namespaced|inInput, trimBudget),
		newKind(autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"), "horizontalpodautoscalers", Namespaced|inInput, trimAutoscaler),
		newKind(apps.WithKind("Deployment"), "deployments", Namespaced, trimDeployment),
		newKind(apps.WithKind("StatefulSet"), "statefulsets", Namespaced, trimStatefulSet),
		newKind(apps.WithKind("DaemonSet"), "daemonsets", Namespaced, trimDaemonSet),
		newKind(schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"}, "rollouts", Namespaced|Optional, trimRollout),
		newKind(apps.WithKind("ReplicaSet"), "replicasets", Namespaced, trimReplicaSet),
		newKind(batch.WithKind("CronJob"), "cronjobs", Namespaced, trimCronJob),
		newKind(batch.WithKind("Job"), "jobs", Namespaced, trimJob),
		newKind(core.WithKind("Pod"), "pods", Namespaced, trimPod),
	}
})

func newKind[T any, P interface {
	*T
	Object
}](gvk schema.GroupVersionKind, resource string, traits Traits, trim func(P) P) *Kind {
	return &Kind{gvk, resource, traits, reflect.TypeFor[P](), func(o Object) Object {
		kept := trim(o.(P))
		if kept == nil {
			return nil
		}
		kept.GetObjectKind().SetGroupVersionKind(gvk)
		return kept
	}}
}

// New returns an empty object to decode into.
func (k *Kind) New() Object { return reflect.New(k.goType.Elem()).Interface().(Object) }

func findKind(matches func(*Kind) bool) *Kind {
	if i := slices.IndexFunc(Kinds(), matches); i >= 0 {
		return Kinds()[i]
	}
	return nil
}

func kindOfObject(o Object) *Kind {
	goType := reflect.TypeOf(o)
	return findKind(func(k *Kind) bool { return k.goType == goType })
}

// Trim returns what scheduling needs of o, which may share memory with o. It returns
// nil if that is nothing, as for a pod that has finished or a kind that is not kept.
func Trim(o Object) Object {
	if k := kindOfObject(o); k != nil {
		return k.trim(o)
	}
	return nil
}

// A DeviceClass is the part of a resource.k8s.io DeviceClass that bears on placement.
type DeviceClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ExtendedResourceName corev1.ResourceName `json:"extendedResourceName,omitempty"`
	} `json:"spec"`
}
