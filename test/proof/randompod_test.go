package proof

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The vocabulary is small, so that random rules often meet random labels.
const (
	hostKey = corev1.LabelHostname
	zoneKey = corev1.LabelTopologyZone
	rackKey = "example.com/rack"
	gpu     = corev1.ResourceName("example.com/gpu")
)

var (
	zones      = []string{"a", "b", "c"}
	namespaces = []string{"default", "shop", "limited"}
	apps       = []string{"web", "db", "cache"}
	images     = []string{"web:1", "db", "registry.invalid:5000/cache", "tool:2"}
)

func (d dice) podLabels() map[string]string {
	labels := map[string]string{"app": pick(d, apps...)}
	for _, key := range some(d, 0, 2, "tier", "rev") {
		labels[key] = pick(d, "1", "2")
	}
	return labels
}

// podSpec draws from every field that the default profile reads.
func (d dice) podSpec(nodes, claims []string) *corev1.PodSpec {
	spec := &corev1.PodSpec{HostNetwork: d.chance(8), RuntimeClassName: maybe(d, 8, "sandbox")}
	d.addContainers(spec)
	if d.chance(15) {
		spec.NodeSelector = pick(d, map[string]string{"pool": "x"}, map[string]string{zoneKey: "a"}, map[string]string{corev1.LabelOSStable: "linux"})
	}
	spec.Tolerations = several(d, 0, 2, d.toleration)
	spec.Affinity = &corev1.Affinity{NodeAffinity: d.nodeAffinity(nodes)}
	if d.chance(30) {
		required, preferred := d.podTerms()
		spec.Affinity.PodAffinity = &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: required, PreferredDuringSchedulingIgnoredDuringExecution: preferred,
		}
	}
	if d.chance(40) {
		required, preferred := d.podTerms()
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: required, PreferredDuringSchedulingIgnoredDuringExecution: preferred,
		}
	}
	if d.chance(50) {
		for _, key := range some(d, 1, 2, hostKey, zoneKey, rackKey) {
			for _, when := range some(d, 1, pick(d, 1, 1, 2), corev1.DoNotSchedule, corev1.ScheduleAnyway) {
				spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, d.spread(key, when))
			}
		}
	}
	if d.chance(20) {
		for _, claim := range some(d, 1, 2, claims...) {
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim, VolumeSource: source})
		}
	}
	if d.chance(5) {
		source := corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: pick(d, images...)}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "image", VolumeSource: source})
	}
	return spec
}

func (d dice) addContainers(spec *corev1.PodSpec) {
	serial := 0
	container := func() corev1.Container {
		serial++
		c := corev1.Container{Name: "c" + strconv.Itoa(serial), Image: pick(d, images...), Resources: d.containerResources()}
		if d.chance(15) {
			port := corev1.ContainerPort{
				ContainerPort: pick[int32](d, 80, 80, 443),
				Protocol:      pick(d, "", corev1.ProtocolTCP, corev1.ProtocolUDP),
				HostIP:        pick(d, "", "", "0.0.0.0", "127.0.0.1", "127.0.0.2"),
			}
			if d.chance(75) {
				port.HostPort = port.ContainerPort
			}
			c.Ports = append(c.Ports, port)
		}
		return c
	}
	spec.Containers = several(d, 1, 2, container)
	if d.chance(30) {
		spec.InitContainers = several(d, 1, 3, container)
		for i := range spec.InitContainers {
			spec.InitContainers[i].RestartPolicy = maybe(d, 50, corev1.ContainerRestartPolicyAlways)
		}
	}
	if d.chance(15) {
		spec.Resources = &corev1.ResourceRequirements{Requests: d.amounts(50, 6, 8), Limits: d.amounts(50, 8, 12)}
	}
}

func (d dice) containerResources() corev1.ResourceRequirements {
	r := corev1.ResourceRequirements{Requests: d.amounts(60, 0, 3), Limits: d.amounts(25, 3, 4)}
	if d.chance(6) {
		r.Limits[gpu] = resource.MustParse("1")
	}
	if d.chance(6) {
		r.Requests[corev1.ResourceEphemeralStorage] = resource.MustParse("6Gi")
	}
	return r
}

// amounts has cpu and memory, each by chance, in units of 250m and 300Mi.
func (d dice) amounts(percent, least, most int) corev1.ResourceList {
	list := corev1.ResourceList{}
	if d.chance(percent) {
		list[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(d.between(least, most))*250, resource.DecimalSI)
	}
	if d.chance(percent) {
		list[corev1.ResourceMemory] = *resource.NewQuantity(int64(d.between(least, most))*300<<20, resource.BinarySI)
	}
	return list
}

func (d dice) toleration() corev1.Toleration {
	switch d.IntN(10) {
	case 0:
		return corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: pick(d, "", d.effect())}
	case 1:
		key := pick(d, corev1.TaintNodeUnschedulable, corev1.TaintNodeUnreachable)
		return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: pick(d, "", d.effect())}
	case 2, 3, 4:
		return corev1.Toleration{Key: pick(d, "infra", "spot"), Operator: corev1.TolerationOpExists, Effect: pick(d, "", d.effect())}
	}
	return corev1.Toleration{Key: pick(d, "infra", "spot"), Value: pick(d, "", "yes"), Effect: pick(d, "", d.effect())}
}

func (d dice) effect() corev1.TaintEffect {
	return pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
}

func (d dice) nodeAffinity(nodes []string) *corev1.NodeAffinity {
	term := func() corev1.NodeSelectorTerm {
		t := corev1.NodeSelectorTerm{MatchExpressions: several(d, pick(d, 0, 1, 1, 1), 2, d.nodeRequirement)}
		if d.chance(12) {
			operator := pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
			t.MatchFields = []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: operator, Values: some(d, 1, 1, nodes...)}}
		}
		return t
	}
	a := &corev1.NodeAffinity{}
	if d.chance(20) {
		a.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: several(d, 1, 3, term)}
	}
	if d.chance(30) {
		a.PreferredDuringSchedulingIgnoredDuringExecution = several(d, 1, 3, func() corev1.PreferredSchedulingTerm {
			return corev1.PreferredSchedulingTerm{Weight: int32(d.between(1, 100)), Preference: term()}
		})
	}
	return a
}

func (d dice) nodeRequirement() corev1.NodeSelectorRequirement {
	switch d.IntN(4) {
	case 0:
		return corev1.NodeSelectorRequirement{Key: pick(d, "pool", zoneKey, rackKey), Operator: pick(d, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)}
	case 1:
		bound := pick(d, "1", "1", "2", "2", "2", "3", "3", "3", "many")
		return corev1.NodeSelectorRequirement{Key: "generation", Operator: pick(d, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{bound}}
	}
	return corev1.NodeSelectorRequirement{Key: zoneKey, Operator: pick(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: some(d, 1, 2, zones...)}
}

func (d dice) podTerms() (required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	return several(d, 0, pick(d, 1, 2), d.podTerm), several(d, 0, 2, func() corev1.WeightedPodAffinityTerm {
		return corev1.WeightedPodAffinityTerm{Weight: int32(d.between(1, 100)), PodAffinityTerm: d.podTerm()}
	})
}

func (d dice) podTerm() corev1.PodAffinityTerm {
	t := corev1.PodAffinityTerm{TopologyKey: pick(d, hostKey, hostKey, zoneKey, zoneKey, rackKey, corev1.LabelOSStable), LabelSelector: d.podSelector()}
	if d.chance(25) {
		t.Namespaces = some(d, 1, 2, namespaces...)
	}
	if d.chance(25) {
		t.NamespaceSelector = &metav1.LabelSelector{MatchLabels: pick(d, nil, map[string]string{"team": "sales"}, map[string]string{corev1.LabelMetadataName: "default"})}
	}
	if t.LabelSelector != nil && d.chance(30) {
		*pick(d, &t.MatchLabelKeys, &t.MismatchLabelKeys) = some(d, 1, 2, "rev", "rev-2")
	}
	return t
}

func (d dice) podSelector() *metav1.LabelSelector {
	expression := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	switch d.IntN(12) {
	case 0:
		return pick(d, nil, &metav1.LabelSelector{}, &metav1.LabelSelector{})
	case 1, 2:
		return expression(pick(d, "app", "tier"), pick(d, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist))
	case 3, 4, 5, 6:
		return expression("app", pick(d, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), some(d, 1, 2, apps...)...)
	case 7:
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(d, apps...), "tier": "1"}}
	}
	return appSelector(pick(d, apps...))
}

func appSelector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (d dice) spread(key string, when corev1.UnsatisfiableConstraintAction) corev1.TopologySpreadConstraint {
	policy := func() *corev1.NodeInclusionPolicy {
		return maybe(d, 50, pick(d, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore))
	}
	c := corev1.TopologySpreadConstraint{
		TopologyKey: key, WhenUnsatisfiable: when, MaxSkew: pick[int32](d, 1, 1, 1, 2, 3),
		LabelSelector: d.podSelector(), NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
	}
	if when == corev1.DoNotSchedule {
		c.MinDomains = maybe(d, 25, int32(d.between(1, 4)))
	}
	if c.LabelSelector != nil && d.chance(25) {
		c.MatchLabelKeys = some(d, 1, 2, "rev", "rev-2")
	}
	return c
}
