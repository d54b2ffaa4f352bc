package fix_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/fix"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/placementtest"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/placement"
)

func TestRandomPlacementStaysValidAndSettles(t *testing.T) {
	const labelled = `
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata: {name: pool}
spec: {zones: [a, b], nodesPerZone: 2, labels: {pool: "1", size: "2", rack: r1}, allocatable: {cpu: "4", memory: 16Gi}}
`
	app := deployment("web", 3, "containers: [{name: app}]") + deployment("db", 2, "containers: [{name: app}]")
	isRefused := func(f report.Finding) bool { return f.Rule == lint.InvalidPlacement }
	for seed := range 40 {
		job := checktest.Load(t, app, []string{labelled, ""}[seed%2])
		for i, w := range job.Workloads {
			fields := rapid.Custom(func(t *rapid.T) v1alpha1.Fields { return placementtest.Drawer{T: t, Faulty: seed%10 == 0}.Fields() }).Example(2*seed + i)
			placement.SetFields(&w.Template.Spec, fields)
		}
		in, reach := input(job, check.Options{}, true), fix.Reach{Placement: true, Strategy: true}
		plan, err := fix.Apply(t.Context(), in, reach)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if slices.ContainsFunc(plan.Rest.Findings, isRefused) && !slices.ContainsFunc(job.Check(t, check.Options{}).Findings, isRefused) {
			t.Errorf("seed %d: %q made it invalid", seed, changes(plan.Fixed))
		}
		in.Workloads = slices.Clone(in.Workloads)
		for _, e := range plan.Edits {
			in.Workloads[slices.Index(in.Workloads, e.Before)] = e.After
		}
		if again, err := fix.Apply(t.Context(), in, reach); err != nil || len(again.Edits) > 0 {
			t.Errorf("seed %d: a second fix gave %v, %v", seed, again, err)
		}
	}
}
