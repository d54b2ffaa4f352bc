package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/policy"
)

// knativeEntries are the overrides for one way of naming workloads.
type knativeEntries struct {
	spec v1alpha1.PolicySpec
	from map[string]string
}

// knative translates KnativeServing and KnativeEventing.
//
// The operator finds a Job only by its generateName and other kinds only by
// name, while an entry takes either. So Jobs get a policy of their own.
func knative(t *translator) {
	entriesFor := func(kinds ...string) *knativeEntries {
		return &knativeEntries{v1alpha1.PolicySpec{Match: &v1alpha1.Match{Kinds: kinds}}, map[string]string{}}
	}
	named, jobs := entriesFor("Deployment", "StatefulSet"), entriesFor("Job")

	var deployments, workloads []json.RawMessage
	t.readFields("spec", map[string]any{"deployments": &deployments, "workloads": &workloads})
	readList := func(list string, length int) {
		for i := range length {
			at := fmt.Sprintf("%s[%d]", list, i)
			var name string
			t.read(at+".name", &name)
			replace := knativeOverride(t, at)
			if replace == nil {
				continue
			}
			to := named
			if strings.HasSuffix(name, "-") {
				to = jobs
			}
			entry := fmt.Sprintf("spec.workloads[%d]", len(to.spec.Workloads))
			to.from[entry], to.from[entry+".replace"] = at, at
			to.spec.Workloads = append(to.spec.Workloads, v1alpha1.WorkloadEntry{Name: policy.QuoteGlob(name), Placement: v1alpha1.Placement{Replace: replace}})
			to.spec.MissingSelectors = cmp.Or(to.spec.MissingSelectors, keepMissingSelectors(*replace))
		}
	}
	readList("spec.deployments", len(deployments))
	readList("spec.workloads", len(workloads))

	if named.spec.Workloads != nil || jobs.spec.Workloads == nil {
		t.add("", named.spec, named.from)
	}
	if jobs.spec.Workloads != nil {
		t.add("-jobs", jobs.spec, jobs.from)
	}
}

// knativeOverride returns what the entry at path replaces, or nil.
func knativeOverride(t *translator, path string) *v1alpha1.Fields {
	var given, replace v1alpha1.Fields
	t.readFields(path, map[string]any{
		"nodeSelector": &given.NodeSelector, "tolerations": &given.Tolerations,
		"affinity": &given.Affinity, "topologySpreadConstraints": &given.TopologySpreadConstraints,
	})
	// The operator ignores an empty map or list.
	if len(given.NodeSelector) > 0 {
		replace.NodeSelector = given.NodeSelector
	}
	replace.Tolerations = append(replace.Tolerations, given.Tolerations...)
	replace.TopologySpreadConstraints = append(replace.TopologySpreadConstraints, given.TopologySpreadConstraints...)
	if a := given.Affinity; a != nil {
		replace.Affinity = allParts(*a)
		t.cautionOfUnnamedParts(path+".affinity", a)
	}
	return unlessZero(replace)
}

// cautionOfUnnamedParts is for an affinity that replaces all three parts.
func (t *translator) cautionOfUnnamedParts(path string, a *corev1.Affinity) {
	var parts []string
	for i, absent := range []bool{a.NodeAffinity == nil, a.PodAffinity == nil, a.PodAntiAffinity == nil} {
		if absent {
			parts = append(parts, []string{"nodeAffinity", "podAffinity", "podAntiAffinity"}[i])
		}
	}
	if len(parts) > 0 {
		t.caution(path, "affinity replaces all three parts, so it drops any stock %s", english.List(parts))
	}
}
