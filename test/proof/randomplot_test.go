package proof

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

// A plot is an install, and one scenario after it.
type plot struct {
	cluster, app string
	scenario     scenario.Name
	// focus is the workload that rolls or scales, and target the node or zone that goes.
	focus, target string
}

func (p plot) String() string {
	return fmt.Sprintf("# %s %s %s\n# cluster.yaml\n%s# app.yaml\n%s", p.scenario, p.focus, p.target, p.cluster, p.app)
}

// A plotter draws a small cluster, and workloads that only just fit it or only just do not.
type plotter struct {
	dice
	nodes []*corev1.Node
	apps  []string
	// cluster has all but the nodes, and support what the app has besides workloads.
	cluster, support []runtime.Object
}

// rota gives the scenario of each seed.
var rota = []scenario.Name{
	scenario.Install, scenario.Rollout, scenario.Drain, scenario.Scale, scenario.Rollout, scenario.ZoneLoss, scenario.Drain, scenario.Rollout,
}

// randomPlot draws again while a scenario other than install could never start.
func randomPlot(t *testing.T, seed int) plot {
	t.Helper()
	for d := newDice(seed); ; {
		p := (&plotter{dice: d}).draw(rota[seed%len(rota)])
		job := checktest.Load(t, p.app, p.cluster)
		installs := plot{scenario: scenario.Install}.predict(t, job, scenario.Options{})
		if p.scenario == scenario.Install || !slices.ContainsFunc(installs, func(o scenario.Outcome) bool { return o.Results[0].Verdict == scenario.Stuck }) {
			return p
		}
	}
}

func (p *plotter) draw(name scenario.Name) plot {
	result := plot{scenario: name}
	p.drawNodes()
	p.apps = apps[:pick(p.dice, 1, 1, 2, 2, 3)]
	var workloads []runtime.Object
	for i, app := range p.apps {
		kind := pick(p.dice, workload.Deployment, workload.Deployment, workload.Deployment, workload.StatefulSet)
		if (i > 0 || result.scenario == scenario.Rollout) && p.chance(18) {
			kind = workload.DaemonSet
		}
		replicas := int32(p.between(1, min(len(p.nodes)+1, 7-len(p.apps))))
		workloads = append(workloads, p.workload(kind, app, replicas))
		if i == 0 {
			result.focus = workload.Ref{Kind: kind, Name: app}.String()
		}
		if i == 0 && result.scenario == scenario.Scale {
			p.addAutoscaler(kind, app, replicas)
		}
		if result.scenario == scenario.Drain && kind != workload.DaemonSet && p.chance(50) {
			p.addBudget(app, replicas)
		}
	}
	switch result.scenario {
	case scenario.Drain:
		result.target = pick(p.dice, p.nodes...).Name
	case scenario.ZoneLoss:
		result.target = p.nodes[p.IntN(2)].Labels[zoneKey]
	}
	p.Shuffle(len(workloads), func(i, j int) { workloads[i], workloads[j] = workloads[j], workloads[i] })
	result.cluster, result.app = toYAML(p.nodes...)+toYAML(p.cluster...), toYAML(slices.Concat(p.support, workloads)...)
	return result
}

func (p *plotter) drawNodes() {
	inUse, isEven := zones[:p.between(2, 3)], p.chance(50)
	for i := range p.between(2, 6) {
		zone := inUse[i%len(inUse)]
		if i > 1 && p.chance(30) {
			zone = pick(p.dice, "a", "a", "b", "")
		}
		node := controlplane.Node("node-"+strconv.Itoa(i+1), zone)
		node.Labels["pool"] = pick(p.dice, "x", "x", "x", "y")
		node.Status.Allocatable = corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"), corev1.ResourcePods: resource.MustParse("110"),
		}
		if !isEven {
			node.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse(pick(p.dice, "2", "4", "4", "8"))
		}
		if p.chance(8) {
			node.Spec.Taints = []corev1.Taint{{Key: "infra", Effect: pick(p.dice, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)}}
		}
		if !isEven && p.chance(25) {
			p.cluster = append(p.cluster, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "ballast-" + node.Name, Labels: map[string]string{"app": "ballast"}},
				Spec:       corev1.PodSpec{NodeName: node.Name, Containers: requesting(pick(p.dice, "500m", "1500m"))},
			})
		}
		p.nodes = append(p.nodes, node)
	}
}

func requesting(cpu string) []corev1.Container {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse("256Mi")}
	return []corev1.Container{{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: requests}}}
}

func (p *plotter) workload(kind workload.Kind, app string, replicas int32) runtime.Object {
	meta := metav1.ObjectMeta{Name: app}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}}, Spec: p.tightSpec(kind, app)}
	amount := func(choices ...string) *intstr.IntOrString { return new(intstr.Parse(pick(p.dice, choices...))) }
	switch kind {
	case workload.DaemonSet:
		pace := pick(p.dice, nil, &appsv1.RollingUpdateDaemonSet{MaxUnavailable: amount("2", "50%")},
			&appsv1.RollingUpdateDaemonSet{MaxUnavailable: amount("0"), MaxSurge: amount("1", "1", "2", "50%")})
		strategy := appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType, RollingUpdate: pace}
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: appSelector(app), Template: template, UpdateStrategy: strategy}}
	case workload.StatefulSet:
		pace := &appsv1.RollingUpdateStatefulSetStrategy{Partition: maybe[int32](p.dice, 15, 1), MaxUnavailable: amount("1", "1", "2", "50%")}
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: appSelector(app), Template: template, VolumeClaimTemplates: p.claimTemplates(app),
			PodManagementPolicy: pick(p.dice, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
			UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: pace},
		}}
	}
	strategy := appsv1.DeploymentStrategy{RollingUpdate: pick(p.dice, nil,
		&appsv1.RollingUpdateDeployment{MaxSurge: amount("1", "1", "2", "100%"), MaxUnavailable: amount("0")},
		&appsv1.RollingUpdateDeployment{MaxSurge: amount("0", "1", "50%"), MaxUnavailable: amount("1", "1", "2", "50%")})}
	if p.chance(8) {
		strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	}
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: appSelector(app), Template: template, Strategy: strategy}}
}

// tightSpec draws the rules that people write, on the workload's own pods and its neighbours'.
func (p *plotter) tightSpec(kind workload.Kind, app string) corev1.PodSpec {
	spec := corev1.PodSpec{Containers: requesting(pick(p.dice, "100m", "100m", "100m", "1", "1", "1500m", "2", "3"))}
	if p.chance(8) {
		spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: pick[int32](p.dice, 80, 81)}}
	}
	if p.chance(10) {
		spec.NodeSelector = map[string]string{"pool": "x"}
	}
	if p.chance(15) {
		spec.Tolerations = []corev1.Toleration{{Key: pick(p.dice, "infra", "infra", ""), Operator: corev1.TolerationOpExists}}
	}
	selector := func() *metav1.LabelSelector {
		if p.chance(12) {
			return p.appsSelector()
		}
		return appSelector(pick(p.dice, app, app, app, pick(p.dice, p.apps...)))
	}
	revisionKeys := func() []string {
		if !p.chance(30) {
			return nil
		}
		return []string{appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey}
	}
	spec.Affinity = p.tightAffinity(func() corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{TopologyKey: pick(p.dice, hostKey, hostKey, hostKey, zoneKey), LabelSelector: selector(), MatchLabelKeys: revisionKeys()}
	})
	if kind != workload.DaemonSet && p.chance(50) {
		for _, key := range some(p.dice, 1, pick(p.dice, 1, 2), hostKey, zoneKey) {
			c := p.spread(key, pick(p.dice, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway))
			c.LabelSelector, c.MatchLabelKeys, c.MaxSkew = selector(), revisionKeys(), min(c.MaxSkew, 2)
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
		}
	}
	return spec
}

func (p *plotter) appsSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: p.apps}}}
}

func (p *plotter) tightAffinity(term func() corev1.PodAffinityTerm) *corev1.Affinity {
	terms := func(percent int) []corev1.PodAffinityTerm {
		if !p.chance(percent) {
			return nil
		}
		return []corev1.PodAffinityTerm{term()}
	}
	weighted := func(percent int) (all []corev1.WeightedPodAffinityTerm) {
		for _, t := range terms(percent) {
			all = append(all, corev1.WeightedPodAffinityTerm{Weight: pick[int32](p.dice, 50, 100), PodAffinityTerm: t})
		}
		return all
	}
	a := &corev1.Affinity{
		PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(8), PreferredDuringSchedulingIgnoredDuringExecution: weighted(8)},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(28), PreferredDuringSchedulingIgnoredDuringExecution: weighted(20)},
	}
	if p.chance(12) {
		a.NodeAffinity = &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{
			{Weight: 100, Preference: nodesIn(zoneKey, pick(p.dice, zones...))},
		}}
	}
	return a
}

// claimTemplates also adds ready-made volumes, each tied to one node or one zone.
func (p *plotter) claimTemplates(app string) []corev1.PersistentVolumeClaim {
	if p.chance(45) {
		return nil
	}
	p.cluster = append(p.cluster, waitingClass(app, noProvisioner))
	key := pick(p.dice, hostKey, zoneKey, zoneKey)
	for _, node := range p.nodes {
		for i := range pick(p.dice, 1, 2, 2) {
			if domain := node.Labels[key]; domain != "" {
				volume := newVolume(fmt.Sprintf("%s-%s-%d", app, node.Name, i), app, key, domain)
				volume.Spec.Capacity[corev1.ResourceStorage] = resource.MustParse(pick(p.dice, "1Gi", "1Gi", "1Gi", "3Gi"))
				p.cluster = append(p.cluster, volume)
			}
		}
	}
	return []corev1.PersistentVolumeClaim{*newClaim("data", app)}
}

func (p *plotter) addAutoscaler(kind workload.Kind, app string, replicas int32) {
	p.support = append(p.support, &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: string(kind), Name: app},
			MinReplicas:    new(max(1, replicas-p.Int32N(2))), MaxReplicas: replicas + int32(p.between(1, 4)),
		},
	})
}

func (p *plotter) addBudget(app string, replicas int32) {
	spec := policyv1.PodDisruptionBudgetSpec{Selector: appSelector(app)}
	if p.chance(15) {
		spec.Selector = p.appsSelector()
	}
	if p.chance(50) {
		spec.MinAvailable = new(pick(p.dice, intstr.FromInt32(1), intstr.FromInt32(replicas-1), intstr.FromInt32(replicas), intstr.Parse("50%"), intstr.Parse("80%")))
	} else {
		spec.MaxUnavailable = new(intstr.Parse(pick(p.dice, "0", "1", "1", "1", "2", "25%")))
	}
	p.support = append(p.support, &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: spec})
}
