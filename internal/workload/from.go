package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The workloads that these constructors return share maps and slices with their
// argument, and have no Source.

// FromDeployment returns the workload that d describes.
func FromDeployment(d *appsv1.Deployment) *Workload {
	w := newWorkload(Deployment, &d.ObjectMeta, &d.Spec.Template)
	w.Selector, w.Replicas = d.Spec.Selector, d.Spec.Replicas
	w.Strategy.Type = StrategyType(d.Spec.Strategy.Type)
	if update := d.Spec.Strategy.RollingUpdate; update != nil {
		w.Strategy.MaxSurge, w.Strategy.MaxUnavailable = update.MaxSurge, update.MaxUnavailable
	}
	return w
}

// FromStatefulSet returns the workload that s describes.
func FromStatefulSet(s *appsv1.StatefulSet) *Workload {
	w := newWorkload(StatefulSet, &s.ObjectMeta, &s.Spec.Template)
	w.Selector, w.Replicas = s.Spec.Selector, s.Spec.Replicas
	w.ClaimTemplates = s.Spec.VolumeClaimTemplates
	w.Strategy.Type = StrategyType(s.Spec.UpdateStrategy.Type)
	w.Strategy.PodManagement = s.Spec.PodManagementPolicy
	if update := s.Spec.UpdateStrategy.RollingUpdate; update != nil {
		w.Strategy.MaxUnavailable = update.MaxUnavailable
		if update.Partition != nil {
			w.Strategy.Partition = *update.Partition
		}
	}
	if s.Spec.Ordinals != nil {
		w.Strategy.FirstOrdinal = s.Spec.Ordinals.Start
	}
	return w
}

// FromDaemonSet returns the workload that d describes.
func FromDaemonSet(d *appsv1.DaemonSet) *Workload {
	w := newWorkload(DaemonSet, &d.ObjectMeta, &d.Spec.Template)
	w.Selector = d.Spec.Selector
	w.Strategy.Type = StrategyType(d.Spec.UpdateStrategy.Type)
	if update := d.Spec.UpdateStrategy.RollingUpdate; update != nil {
		w.Strategy.MaxSurge, w.Strategy.MaxUnavailable = update.MaxSurge, update.MaxUnavailable
	}
	return w
}

// FromReplicaSet returns the workload that r describes.
func FromReplicaSet(r *appsv1.ReplicaSet) *Workload {
	w := newWorkload(ReplicaSet, &r.ObjectMeta, &r.Spec.Template)
	w.Selector, w.Replicas = r.Spec.Selector, r.Spec.Replicas
	return w
}

// FromJob returns the workload that j describes.
func FromJob(j *batchv1.Job) *Workload { return fromJobSpec(Job, &j.ObjectMeta, &j.Spec) }

// FromCronJob returns the workload that c describes.
func FromCronJob(c *batchv1.CronJob) *Workload {
	return fromJobSpec(CronJob, &c.ObjectMeta, &c.Spec.JobTemplate.Spec)
}

func fromJobSpec(kind Kind, meta *metav1.ObjectMeta, spec *batchv1.JobSpec) *Workload {
	w := newWorkload(kind, meta, &spec.Template)
	w.Selector, w.Replicas = spec.Selector, spec.Parallelism
	// A Job never runs more pods than it has completions to make.
	if spec.Parallelism != nil && spec.Completions != nil && *spec.Completions < *spec.Parallelism {
		w.Replicas = spec.Completions
	}
	return w
}

// FromPod returns the workload of a pod that stands alone.
func FromPod(p *corev1.Pod) *Workload {
	return newWorkload(Pod, &p.ObjectMeta, &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: p.Labels, Annotations: p.Annotations},
		Spec:       p.Spec,
	})
}

func newWorkload(kind Kind, meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec) *Workload {
	return &Workload{
		Ref:          Ref{Kind: kind, Namespace: meta.Namespace, Name: meta.Name},
		GenerateName: meta.GenerateName,
		Labels:       meta.Labels,
		Annotations:  meta.Annotations,
		Template:     *template,
	}
}
