package dialect

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// topology translates an OpenStack Topology, for the services that refer to it.
func topology(t *translator) {
	var replace v1alpha1.Fields
	t.readFields("spec", map[string]any{"affinity": &replace.Affinity, "topologySpreadConstraints": &replace.TopologySpreadConstraints})
	t.notice("spec", "a Topology names no workloads, so it is applied as if all in its namespace referred to it")

	if a := replace.Affinity; a != nil {
		replace.Affinity = allParts(*a)
		t.cautionOfUnnamedParts("spec.affinity", a)
	} else {
		replace.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{}}
		t.caution("spec", "referring to a Topology drops the service's default anti-affinity, even though this one has no affinity")
	}

	from := map[string]string{"spec.replace": "spec"}
	spec := v1alpha1.PolicySpec{Placement: v1alpha1.Placement{Replace: &replace}}
	if termLacksSelector(replace.Affinity) {
		spec.MissingSelectors = v1alpha1.KeepSelectors
		// The operators fill in a constraint's selector but not a term's, and a policy does both or neither.
		if constraints := replace.TopologySpreadConstraints; constraintLacksSelector(constraints) {
			replace.TopologySpreadConstraints = nil
			t.add("-spread", v1alpha1.PolicySpec{Placement: v1alpha1.Placement{Replace: &v1alpha1.Fields{TopologySpreadConstraints: constraints}}}, from)
		}
	}
	t.add("", spec, from)
}
