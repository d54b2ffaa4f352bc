package cluster

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/workload"
)

// The trim functions are the allow-list of what is kept of each kind, in memory and
// in snapshots. Each builds a new object from named fields, so that a field which
// Kubernetes adds later stays out. None changes its argument, and trimming twice
// equals trimming once.

var keptAnnotations = []string{
	corev1.MirrorPodAnnotationKey,
	corev1.PodDeletionCost,
	corev1.BetaStorageClassAnnotation,
	"pv.kubernetes.io/bind-completed",
	"scheduler.alpha.kubernetes.io/node-selector",
	"storageclass.beta.kubernetes.io/is-default-class",
	"storageclass.kubernetes.io/is-default-class",
	"volume.kubernetes.io/selected-node",
}

func trimAnnotations(all map[string]string) map[string]string {
	var kept map[string]string
	for key, value := range all {
		if strings.HasPrefix(key, "kubestow.dev/") || slices.Contains(keptAnnotations, key) {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}

func trimMeta(m *metav1.ObjectMeta) metav1.ObjectMeta {
	kept := metav1.ObjectMeta{
		Name:              m.Name,
		Namespace:         m.Namespace,
		Labels:            m.Labels,
		Annotations:       trimAnnotations(m.Annotations),
		CreationTimestamp: m.CreationTimestamp,
		DeletionTimestamp: m.DeletionTimestamp,
	}
	if ref := controllerOf(m); ref != nil {
		kept.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name, Controller: new(true)},
		}
	}
	return kept
}

// handWritten reports whether no API server has ever stored the object.
func handWritten(o metav1.Object) bool { return o.GetCreationTimestamp().Time.IsZero() }

func trimNode(n *corev1.Node) *corev1.Node {
	kept := &corev1.Node{
		ObjectMeta: trimMeta(&n.ObjectMeta),
		Spec:       corev1.NodeSpec{Unschedulable: n.Spec.Unschedulable},
		Status:     corev1.NodeStatus{Allocatable: allocatable(n), DeclaredFeatures: n.Status.DeclaredFeatures},
	}
	// The scheduler prefers nodes that have a pod's images.
	kept.Status.Images = n.Status.Images
	for _, t := range n.Spec.Taints {
		kept.Spec.Taints = append(kept.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
	}
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady || len(conditionTaints(c)) > 0 {
			kept.Status.Conditions = append(kept.Status.Conditions, corev1.NodeCondition{Type: c.Type, Status: c.Status})
		}
	}
	return kept
}

func trimDeployment(d *appsv1.Deployment) *appsv1.Deployment {
	kept := &appsv1.Deployment{ObjectMeta: trimMeta(&d.ObjectMeta), Spec: appsv1.DeploymentSpec{
		Replicas: d.Spec.Replicas,
		Selector: d.Spec.Selector,
		Template: trimTemplate(&d.Spec.Template),
		Strategy: d.Spec.Strategy,
	}}
	if keepsOldTemplate(d) {
		kept.Status = appsv1.DeploymentStatus{Replicas: d.Status.Replicas, UpdatedReplicas: d.Status.UpdatedReplicas}
	}
	return kept
}

func trimStatefulSet(s *appsv1.StatefulSet) *appsv1.StatefulSet {
	kept := &appsv1.StatefulSet{ObjectMeta: trimMeta(&s.ObjectMeta), Spec: appsv1.StatefulSetSpec{
		Replicas:            s.Spec.Replicas,
		Selector:            s.Spec.Selector,
		Template:            trimTemplate(&s.Spec.Template),
		PodManagementPolicy: s.Spec.PodManagementPolicy,
		UpdateStrategy:      s.Spec.UpdateStrategy,
		Ordinals:            s.Spec.Ordinals,
	}}
	for i := range s.Spec.VolumeClaimTemplates {
		kept.Spec.VolumeClaimTemplates = append(kept.Spec.VolumeClaimTemplates, *trimClaim(&s.Spec.VolumeClaimTemplates[i]))
	}
	if keepsOldTemplate(s) {
		kept.Status = appsv1.StatefulSetStatus{CurrentRevision: s.Status.CurrentRevision, UpdateRevision: s.Status.UpdateRevision}
	}
	return kept
}

func trimDaemonSet(d *appsv1.DaemonSet) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: trimMeta(&d.ObjectMeta), Spec: appsv1.DaemonSetSpec{
		Selector:       d.Spec.Selector,
		Template:       trimTemplate(&d.Spec.Template),
		UpdateStrategy: d.Spec.UpdateStrategy,
	}}
}

// trimReplicaSet keeps of a Deployment's ReplicaSet only the link to its owner.
func trimReplicaSet(r *appsv1.ReplicaSet) *appsv1.ReplicaSet {
	kept := &appsv1.ReplicaSet{ObjectMeta: trimMeta(&r.ObjectMeta)}
	if _, managed := ManagerOf(kept); !managed {
		kept.Spec = appsv1.ReplicaSetSpec{Replicas: r.Spec.Replicas, Selector: r.Spec.Selector, Template: trimTemplate(&r.Spec.Template)}
	}
	return kept
}

// trimJob keeps of a CronJob's Job only the link to its owner.
func trimJob(j *batchv1.Job) *batchv1.Job {
	kept := &batchv1.Job{ObjectMeta: trimMeta(&j.ObjectMeta)}
	if _, managed := ManagerOf(kept); !managed {
		kept.Spec = trimJobSpec(&j.Spec)
	}
	for _, c := range j.Status.Conditions {
		if endsJob(c) {
			kept.Status.Conditions = append(kept.Status.Conditions, batchv1.JobCondition{Type: c.Type, Status: c.Status})
		}
	}
	return kept
}

func endsJob(c batchv1.JobCondition) bool {
	return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
}

func trimJobSpec(s *batchv1.JobSpec) batchv1.JobSpec {
	return batchv1.JobSpec{
		Parallelism: s.Parallelism,
		Completions: s.Completions,
		Suspend:     s.Suspend,
		Selector:    s.Selector,
		Template:    trimTemplate(&s.Template),
	}
}

func trimCronJob(c *batchv1.CronJob) *batchv1.CronJob {
	return &batchv1.CronJob{ObjectMeta: trimMeta(&c.ObjectMeta), Spec: batchv1.CronJobSpec{
		Schedule:    c.Spec.Schedule,
		Suspend:     c.Spec.Suspend,
		JobTemplate: batchv1.JobTemplateSpec{Spec: trimJobSpec(&c.Spec.JobTemplate.Spec)},
	}}
}

func trimRollout(r *workload.ArgoRollout) *workload.ArgoRollout {
	kept := &workload.ArgoRollout{ObjectMeta: trimMeta(&r.ObjectMeta), Spec: r.Spec}
	kept.Spec.Template = trimTemplate(&r.Spec.Template)
	if keepsOldTemplate(r) {
		kept.Status = r.Status
	}
	return kept
}

func trimPolicy(p *v1alpha1.PlacementPolicy) *v1alpha1.PlacementPolicy {
	seen := v1alpha1.PolicyStatus{ObservedGeneration: p.Status.ObservedGeneration}
	return &v1alpha1.PlacementPolicy{ObjectMeta: trimMeta(&p.ObjectMeta), Spec: p.Spec, Status: seen}
}

func trimClusterPolicy(p *v1alpha1.ClusterPlacementPolicy) *v1alpha1.ClusterPlacementPolicy {
	return (*v1alpha1.ClusterPlacementPolicy)(trimPolicy((*v1alpha1.PlacementPolicy)(p)))
}

// trimWebhook keeps only the controller's own configuration.
func trimWebhook(c *WebhookConfiguration) *WebhookConfiguration {
	if c.Name != WebhookName {
		return nil
	}
	return &WebhookConfiguration{ObjectMeta: trimMeta(&c.ObjectMeta), Webhooks: c.Webhooks}
}

func trimDeviceClass(c *DeviceClass) *DeviceClass {
	return &DeviceClass{ObjectMeta: trimMeta(&c.ObjectMeta), Spec: c.Spec}
}

func trimNamespace(n *corev1.Namespace) *corev1.Namespace {
	kept := &corev1.Namespace{ObjectMeta: trimMeta(&n.ObjectMeta)}
	// The API server adds this label, and namespace selectors rely on it.
	kept.Labels = merged(n.Labels, map[string]string{corev1.LabelMetadataName: n.Name})
	return kept
}

// trimService keeps the selector, which the scheduler's built-in spread counts by.
func trimService(s *corev1.Service) *corev1.Service {
	return &corev1.Service{ObjectMeta: trimMeta(&s.ObjectMeta), Spec: corev1.ServiceSpec{Selector: s.Spec.Selector}}
}

func trimBudget(b *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: trimMeta(&b.ObjectMeta), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector:                   b.Spec.Selector,
		MinAvailable:               b.Spec.MinAvailable,
		MaxUnavailable:             b.Spec.MaxUnavailable,
		UnhealthyPodEvictionPolicy: b.Spec.UnhealthyPodEvictionPolicy,
	}}
}

// trimAutoscaler keeps the three fields that every version of the API has in common.
func trimAutoscaler(a *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: trimMeta(&a.ObjectMeta), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: a.Spec.ScaleTargetRef,
		MinReplicas:    a.Spec.MinReplicas,
		MaxReplicas:    a.Spec.MaxReplicas,
	}}
}

func trimClaim(c *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: trimMeta(&c.ObjectMeta),
		Spec:       trimClaimSpec(&c.Spec),
		Status:     corev1.PersistentVolumeClaimStatus{Phase: c.Status.Phase},
	}
}

func trimClaimSpec(s *corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes:      s.AccessModes,
		Selector:         s.Selector,
		Resources:        s.Resources,
		VolumeName:       s.VolumeName,
		StorageClassName: s.StorageClassName,
		VolumeMode:       s.VolumeMode,
	}
}

func trimVolume(v *corev1.PersistentVolume) *corev1.PersistentVolume {
	kept := &corev1.PersistentVolume{
		ObjectMeta: trimMeta(&v.ObjectMeta),
		Spec: corev1.PersistentVolumeSpec{
			Capacity:         v.Spec.Capacity,
			AccessModes:      v.Spec.AccessModes,
			StorageClassName: v.Spec.StorageClassName,
			VolumeMode:       v.Spec.VolumeMode,
			NodeAffinity:     v.Spec.NodeAffinity,
		},
		Status: corev1.PersistentVolumeStatus{Phase: v.Status.Phase},
	}
	if ref := v.Spec.ClaimRef; ref != nil {
		kept.Spec.ClaimRef = &corev1.ObjectReference{Namespace: ref.Namespace, Name: ref.Name}
	}
	return kept
}

// trimStorageClass leaves out the parameters, where drivers take credentials.
func trimStorageClass(c *storagev1.StorageClass) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:        trimMeta(&c.ObjectMeta),
		Provisioner:       c.Provisioner,
		VolumeBindingMode: c.VolumeBindingMode,
		AllowedTopologies: c.AllowedTopologies,
	}
}

func trimPriorityClass(c *schedulingv1.PriorityClass) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{
		ObjectMeta:       trimMeta(&c.ObjectMeta),
		Value:            c.Value,
		GlobalDefault:    c.GlobalDefault,
		PreemptionPolicy: c.PreemptionPolicy,
	}
}

func trimRuntimeClass(c *nodev1.RuntimeClass) *nodev1.RuntimeClass {
	return &nodev1.RuntimeClass{ObjectMeta: trimMeta(&c.ObjectMeta), Handler: c.Handler, Overhead: c.Overhead, Scheduling: c.Scheduling}
}

func trimLimitRange(r *corev1.LimitRange) *corev1.LimitRange {
	return &corev1.LimitRange{ObjectMeta: trimMeta(&r.ObjectMeta), Spec: corev1.LimitRangeSpec{Limits: r.Spec.Limits}}
}

// trimConfigMap keeps no data: only that cluster-autoscaler's status exists matters.
func trimConfigMap(c *corev1.ConfigMap) *corev1.ConfigMap {
	if c.Name != AutoscalerStatus {
		return nil
	}
	return &corev1.ConfigMap{ObjectMeta: trimMeta(&c.ObjectMeta)}
}
