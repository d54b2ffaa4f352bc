package htmlreport

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// The reports here are made up, so that they can hold every state that the page draws.

func clusterOf(t *testing.T, nodesPerZone int) *cluster.Cluster {
	t.Helper()
	file, err := manifest.NewFile("cluster.yaml", fmt.Appendf(nil,
		"{apiVersion: kubestow.dev/v1alpha1, kind: NodeGroup, metadata: {name: worker}, spec: {zones: [a, b, c], nodesPerZone: %d}}", nodesPerZone))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := cluster.Read([]*manifest.File{file}, "default")
	if err != nil {
		t.Fatal(err)
	}
	c, err := objects.Build(cluster.FromFile, cluster.Fixed)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// addWorkload adds a Deployment with the given results, which completes its install.
func addWorkload(r *report.Report, name string, results ...scenario.Result) {
	w := &workload.Workload{Ref: workload.Ref{Kind: workload.Deployment, Namespace: "shop", Name: name}}
	results = append(results, scenario.Result{Scenario: scenario.Install, Verdict: scenario.Completes, Worst: scenario.Worst{Node: 1, Zone: 1, Exact: true}})
	for i := range results {
		result := &results[i]
		for j := range result.Trace {
			result.Trace[j].Workload = w.Ref
		}
		if result.Cause != nil {
			r.Findings = append(r.Findings, report.Finding{
				Result: result,
				Fix:    &report.Fix{Change: "set maxUnavailable: 1", Checked: "completes in every order"},
				Finding: lint.Finding{
					Rule: &lint.Rule{Name: string(result.Scenario) + "-stuck"}, Severity: lint.Error, Subject: w.Ref, Workload: w,
					At: source.Position{File: "app.yaml", Line: 19, Column: 11}, Title: "can hang", Detail: result.Cause.Explanation,
				},
			})
		}
	}
	r.Outcomes = append(r.Outcomes, scenario.Outcome{Workload: w, Replicas: 3, Results: results})
}

func step(action scenario.Action, revision scenario.Revision, node string) scenario.Step {
	return scenario.Step{Action: action, Revision: revision, Node: node}
}

func smallReport(t *testing.T) *report.Report {
	r := &report.Report{Cluster: clusterOf(t, 1)}
	addWorkload(r, "cart", scenario.Result{Scenario: scenario.Drain, Verdict: scenario.Unknown, Reason: "Another scheduler places its pods."})
	addWorkload(r, "web", scenario.Result{
		Scenario: scenario.Rollout, Verdict: scenario.Stuck,
		Cause: &scenario.Cause{Explanation: "3 replicas fill 3 nodes and refuse to share one."},
		Trace: []scenario.Step{
			step(scenario.Runs, scenario.Old, "worker-a-1"), step(scenario.Runs, scenario.Old, "worker-b-1"), step(scenario.Runs, scenario.Old, "worker-c-1"),
			{Action: scenario.Pending, Revision: scenario.New, Refusals: []scenario.Refusal{
				{Filter: scheduler.FilterAntiAffinity, Reason: "fail pod anti-affinity", Count: 2, Nodes: slices.Values([]string{"worker-c-1", "worker-a-1"})},
				{Filter: scheduler.FilterResources, Reason: "lack room", Count: 1, Nodes: slices.Values([]string{"worker-b-1"})},
			}},
			{Action: scenario.Blocked, Note: "no old pod may stop first"},
		},
	}, scenario.Result{
		Scenario: scenario.Drain, Target: "worker-a-1", Verdict: scenario.MayStick,
		Trace: []scenario.Step{
			step(scenario.Runs, "", "worker-a-1"), step(scenario.Runs, "", "worker-a-1"),
			step(scenario.Cordoned, "", "worker-a-1"), step(scenario.Evicted, "", "worker-a-1"),
			{Action: scenario.NodeAdded, Node: "extra", Zone: "b"},
			step(scenario.Scheduled, "", "extra"), step(scenario.Gone, "", "worker-a-1"),
		},
	})
	return r
}

// largeReport has 5,001 nodes and 2,000 workloads, of which 500 hang when zone a is lost.
func largeReport(t *testing.T) *report.Report {
	r := &report.Report{Cluster: clusterOf(t, 1667)}
	refusals := []scenario.Refusal{
		{Filter: scheduler.FilterTaint, Reason: "are unreachable"},
		{Filter: scheduler.FilterResources, Reason: "lack room"},
		{Filter: scheduler.FilterSpread, Reason: "would exceed maxSkew"},
	}
	names := make([][]string, len(refusals))
	for i, n := range r.Cluster.Nodes {
		why := 2
		if i < 1667 {
			why = 0
		} else if i%7 == 0 {
			why = 1
		}
		names[why] = append(names[why], n.Name)
	}
	for i := range refusals {
		refusals[i].Count, refusals[i].Nodes = len(names[i]), slices.Values(names[i])
	}
	var trace []scenario.Step
	for i := range 39 {
		trace = append(trace, step(scenario.Runs, "", r.Cluster.Nodes[i*129].Name))
	}
	trace = append(trace, scenario.Step{Action: scenario.ZoneLost, Zone: "a"})
	for i := range 13 {
		trace = append(trace, step(scenario.Gone, "", r.Cluster.Nodes[i*129].Name))
	}
	trace = append(trace, scenario.Step{Action: scenario.Pending, Refusals: refusals})
	for i := range 2000 {
		loss := scenario.Result{Scenario: scenario.ZoneLoss, Target: "a", Verdict: scenario.Completes}
		if i%4 == 0 {
			loss.Verdict, loss.Trace = scenario.Stuck, append([]scenario.Step(nil), trace...)
			loss.Cause = &scenario.Cause{Explanation: "The lost zone still counts, with no pods, so no other zone may take one more."}
		}
		addWorkload(r, fmt.Sprint("app-", i), loss)
	}
	return r
}
