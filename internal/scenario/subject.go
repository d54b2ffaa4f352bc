package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// maxReplicas is as many pods as Kubernetes supports in a whole cluster.
const maxReplicas = 150_000

// A subject is a workload with what scenarios need of it worked out.
type subject struct {
	*workload.Workload
	// ref has a name even where the workload has only a generateName.
	ref    workload.Ref
	serial int
	// residents are its pods in the cluster. One that has none is fresh: scenarios
	// start by creating it.
	residents []scheduler.Resident
	// competes is true if other workloads have to reckon with it.
	competes bool

	replicas int
	// fewest and most are its autoscaler's bounds, or else both replicas.
	fewest, most int
	autoscaled   bool
	pace         pace

	// current and updated are the pods that its controller makes before and after a
	// change of template. A StatefulSet has one of each for every ordinal.
	current, updated []*scheduler.Pod
	// otherKinds are its running pods that other pods could tell from the current ones.
	otherKinds []*scheduler.Pod
	budgets    []*budget
	// installed and disrupted are the pods of a fresh workload before and during an outage.
	installed, disrupted scheduler.Group
	// replacements has, for each zone, the pods that its loss sends to other nodes.
	replacements []scheduler.Group

	// blind says why no verdict can be given, and doubt why "completes" cannot.
	blind, doubt string
	// links returns the workloads that selectors, ports or volumes tie it to.
	links func() []link
}

type link struct {
	*subject
	hard bool
}

func (w *world) newSubject(from *workload.Workload, autoscaler *autoscalingv2.HorizontalPodAutoscaler) *subject {
	s := &subject{Workload: from, ref: from.Ref, serial: len(w.subjects)}
	s.ref.Name = cmp.Or(from.Name, from.GenerateName)
	s.residents = w.model.Residents(s.ref)
	s.count(autoscaler)
	if s.most > maxReplicas {
		s.blind = "it has more than " + strconv.Itoa(maxReplicas) + " replicas"
		s.replicas, s.fewest, s.most = 0, 0, 0
	}
	s.current = w.makePods(s, s.runningRevision())
	if s.Kind == workload.DaemonSet {
		for node := range w.model.Nodes() {
			if s.current[0].Wants(node) {
				s.replicas++
			}
		}
		s.fewest, s.most = s.replicas, s.replicas
	}
	if s.rolls() && (w.options.plays(Rollout) || !s.isFresh() && w.options.plays(Install)) {
		s.updated = w.makePods(s, "next-"+strconv.Itoa(s.serial))
	}
	for i, r := range s.residents {
		isNew := i == 0 || r.Pod != s.residents[i-1].Pod
		if isNew && !s.current[0].LooksLike(r.Pod) && !slices.ContainsFunc(s.otherKinds, r.Pod.LooksLike) {
			s.otherKinds = append(s.otherKinds, r.Pod)
		}
	}
	s.pace = paceOf(from, s.replicas)
	w.noteLimits(s)
	s.links = sync.OnceValue(func() []link {
		var links []link
		for _, l := range w.index.Links(s.kindsOfPod()...) {
			links = append(links, link{w.byRef[l.Owner], l.Hard})
		}
		return links
	})
	return s
}

func (s *subject) count(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	if s.Kind == workload.DaemonSet {
		return
	}
	s.replicas = max(0, int(ptr.Deref(s.Replicas, 1)))
	s.fewest, s.most = s.replicas, s.replicas
	if autoscaler == nil {
		return
	}
	s.autoscaled = true
	s.fewest = max(0, int(ptr.Deref(autoscaler.Spec.MinReplicas, 1)))
	s.most = max(s.fewest, int(autoscaler.Spec.MaxReplicas))
	if s.Replicas == nil {
		s.replicas = max(s.fewest, len(s.residents))
	}
	s.most = max(s.most, s.replicas)
}

// noteLimits records what keeps the model from a verdict on s.
func (w *world) noteLimits(s *subject) {
	for _, p := range s.current {
		s.blind, s.doubt = cmp.Or(s.blind, p.Unmodelled), cmp.Or(s.doubt, p.Doubt)
	}
	p := s.current[0]
	switch {
	case w.cluster.Hides("nodes", ""):
		s.blind = "nodes could not be listed"
	case s.Kind == workload.StatefulSet && (p.Mentions(appsv1.StatefulSetPodNameLabel) || p.Mentions(appsv1.PodIndexLabel)):
		s.blind = "the model lacks rules on the labels that differ between a StatefulSet's pods"
	case s.Kind == workload.DaemonSet && len(s.Template.Spec.TopologySpreadConstraints) > 0:
		s.blind = "the model lacks spread constraints on a DaemonSet"
	case w.cluster.Hides("pods", ""):
		s.doubt = "not all pods could be listed"
	case s.isFresh() && w.cluster.Hides("limitranges", s.Namespace):
		s.doubt = "limitranges could not be listed"
	}
}

func (s *subject) hasHardLinks() bool {
	return slices.ContainsFunc(s.links(), func(l link) bool { return l.hard })
}

func (s *subject) isFresh() bool { return len(s.residents) == 0 }

// isInstalled reports whether all the replicas of s have a node in the cluster.
func (s *subject) isInstalled() bool {
	return !s.isFresh() && s.replicas <= len(s.residents) && s.Kind != workload.DaemonSet
}

// startsWith returns how many pods s has when a scenario other than install begins.
func (s *subject) startsWith() int {
	if s.isFresh() {
		return s.replicas
	}
	return len(s.residents)
}

func (s *subject) rolls() bool {
	switch s.Kind {
	case workload.Deployment, workload.Rollout, workload.StatefulSet, workload.DaemonSet:
		return true
	}
	return false
}

// finishes reports whether s's pods end by themselves, and so delay others at most.
func (s *subject) finishes() bool {
	return s.Kind == workload.Job || s.Kind == workload.CronJob ||
		s.Kind == workload.Pod && cmp.Or(s.Template.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways
}

// moves reports whether s's pods are evicted from a node that is drained.
func (s *subject) moves() bool { return s.Kind != workload.DaemonSet && !s.finishes() }

// mayReturn reports whether a replacement of s's could land on the drained node.
func (s *subject) mayReturn(o scheduler.Outage) bool {
	return o.Condition == scheduler.Cordoned && s.current[0].Tolerates(scheduler.Cordoned)
}

// isCustom reports whether an operator, and no controller of Kubernetes, makes s's pods.
func (s *subject) isCustom() bool {
	return !s.rolls() && !s.finishes() && s.Kind != workload.ReplicaSet && s.Kind != workload.Pod && s.Kind != "ReplicationController"
}

// kindsOfPod returns one pod of each revision, which is all that selectors can tell apart.
func (s *subject) kindsOfPod() []*scheduler.Pod {
	pods := []*scheduler.Pod{s.current[0]}
	if s.updated != nil {
		pods = append(pods, s.updated[0])
	}
	return pods
}

// group returns up to count pods like p.
func (s *subject) group(p *scheduler.Pod, count int) scheduler.Group {
	g := scheduler.Group{Pod: p, Count: count}
	if s.Kind == workload.DaemonSet {
		g.OnOneNode = 1
	}
	return g
}

func (s *subject) revisionLabel() string {
	switch s.Kind {
	case workload.Deployment:
		return appsv1.DefaultDeploymentUniqueLabelKey
	case workload.Rollout:
		return placement.RolloutHashLabel
	case workload.StatefulSet, workload.DaemonSet:
		return appsv1.ControllerRevisionHashLabelKey
	}
	return ""
}

// runningRevision returns the revision of the newest pod, or makes one up.
func (s *subject) runningRevision() string {
	revision := "first-" + strconv.Itoa(s.serial)
	if s.isFresh() {
		return revision
	}
	newest := slices.MaxFunc(s.residents, func(a, b scheduler.Resident) int {
		return a.Object.CreationTimestamp.Compare(b.Object.CreationTimestamp.Time)
	})
	return cmp.Or(newest.Pod.Labels[s.revisionLabel()], revision)
}

// makePods does what s's controller does to its template.
func (w *world) makePods(s *subject, revision string) []*scheduler.Pod {
	t := scheduler.Template{Owner: s.ref, Labels: make(map[string]string, len(s.Template.Labels)+1), Spec: &s.Template.Spec}
	maps.Copy(t.Labels, s.Template.Labels)
	if key := s.revisionLabel(); key != "" {
		t.Labels[key] = revision
	}
	switch s.Kind {
	case workload.Deployment, workload.Rollout:
		t.Siblings = new(*cmp.Or(s.Selector, &metav1.LabelSelector{}))
		t.Siblings.MatchExpressions = append(slices.Clip(t.Siblings.MatchExpressions),
			metav1.LabelSelectorRequirement{Key: s.revisionLabel(), Operator: metav1.LabelSelectorOpIn, Values: []string{revision}})
	case workload.ReplicaSet, "ReplicationController":
		t.Siblings = s.Selector
	case workload.StatefulSet:
		t.Siblings = s.Selector
		return w.makeOrdinals(s, t)
	case workload.DaemonSet:
		t.Spec = new(s.Template.Spec)
		t.Spec.Tolerations = slices.Concat(t.Spec.Tolerations, daemonTolerations(t.Spec.HostNetwork))
	case workload.Job, workload.CronJob:
		for _, key := range []string{"job-name", batchv1.JobNameLabel, "controller-uid", batchv1.ControllerUidLabel} {
			t.Labels[key] = strings.TrimSuffix(s.ref.Name, "-")
		}
	}
	return []*scheduler.Pod{w.model.NewPod(t)}
}

func (w *world) makeOrdinals(s *subject, t scheduler.Template) []*scheduler.Pod {
	t.Spec = new(s.Template.Spec)
	t.Spec.Volumes = slices.Clone(t.Spec.Volumes)
	for i, v := range t.Spec.Volumes {
		// A claim template takes the place of the volume with its name.
		if slices.ContainsFunc(s.ClaimTemplates, func(c corev1.PersistentVolumeClaim) bool { return c.Name == v.Name }) {
			t.Spec.Volumes[i].VolumeSource = corev1.VolumeSource{}
		}
	}
	ordinals := max(s.most, 1)
	for _, r := range s.residents {
		ordinals = max(ordinals, s.ordinalOf(r)+1)
	}
	pods := slices.Repeat([]*scheduler.Pod{w.model.NewPod(t)}, ordinals)
	if len(s.ClaimTemplates) == 0 {
		return pods
	}
	for i := range pods {
		claims := make([]*corev1.PersistentVolumeClaim, len(s.ClaimTemplates))
		for j, template := range s.ClaimTemplates {
			template.Namespace, template.Name = s.Namespace, template.Name+"-"+s.podName(i)
			claims[j] = &template
		}
		pods[i] = w.model.WithClaims(pods[i], claims)
	}
	return pods
}

// podName returns the name of a StatefulSet's pod, counting ordinals from 0.
func (s *subject) podName(ordinal int) string {
	return s.ref.Name + "-" + strconv.Itoa(int(s.Strategy.FirstOrdinal)+ordinal)
}

// ordinalOf returns the ordinal of a running pod, or its place among them if its name
// gives none.
func (s *subject) ordinalOf(r scheduler.Resident) int {
	n, err := strconv.Atoi(strings.TrimPrefix(r.Object.Name, s.ref.Name+"-"))
	if n -= int(s.Strategy.FirstOrdinal); err == nil && n >= 0 && n < maxReplicas {
		return n
	}
	return slices.Index(s.residents, r)
}
