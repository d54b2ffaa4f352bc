package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
)

// causes names the one error or warning that each faulty case must draw in its scenario.
var causes = map[string]string{
	"drain-anti-affinity-no-spare":         "warning replacement-waits",
	"drain-budget-single-replica":          "error budget-blocks-eviction",
	"drain-tolerates-everything":           "error drain-stuck",
	"install-anti-affinity-by-os":          "warning topology-key-uniform",
	"install-anti-affinity-wrong-role":     "warning selector-misses-own-pods",
	"install-made-up-topology-key":         "warning topology-key-unknown",
	"install-node-terms-ored":              "warning node-terms-widen",
	"install-pinned-arch-too-few-nodes":    "error install-stuck",
	"install-retired-role-label":           "error no-node-matches",
	"install-selector-matches-nothing":     "warning selector-matches-nothing",
	"install-spread-control-plane-counted": "error install-stuck",
	"install-spread-counts-another-app":    "warning selector-misses-own-pods",
	"install-spread-no-zone-label":         "error install-stuck",
	"install-two-spreads-conflict":         "error install-stuck",
	"install-zone-default-without-zones":   "warning default-spread-lost",
	"rollout-anti-affinity-full":           "error rollout-stuck",
	"rollout-hard-zone-ends-skewed":        "warning ends-uneven",
	"rollout-only-gpu-taken":               "error rollout-stuck",
	"rollout-skew-afterwards":              "warning ends-uneven",
	"rollout-spread-equal-nodes-ok":        "warning ends-uneven",
	"zone-loss-hard-spread":                "warning replacement-waits",
}

func TestCasesMatchWhatWasObserved(t *testing.T) {
	for _, c := range checktest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			job := checktest.Load(t, c.App, c.Cluster)
			r := job.Check(t, c.Options())
			result := c.ResultIn(t, r)
			if want := c.Verdict(); result.Verdict != want {
				t.Errorf("verdict = %s, but the control plane showed %s", result.Verdict, want)
			}
			if node, zone := c.Worst(); result.Worst.Node < node || result.Worst.Zone < zone && result.Worst.Zone > 0 {
				t.Errorf("worst = %+v, but the control plane put %d on a node and %d in a zone", result.Worst, node, zone)
			}
			if result.Verdict.Hangs() && len(result.Trace) == 0 {
				t.Error("the hang has no trace")
			}
			got := strings.Join(checktest.Problems(r), ", ")
			if got != causes[c.Name] || c.Finding && got == "" {
				t.Errorf("findings = %q, want %q\n%s", got, causes[c.Name], checktest.Text(t, r))
			}
		})
	}
}

func TestAnInstallThatHangsIsReportedOnce(t *testing.T) {
	for _, c := range checktest.Cases(t) {
		if c.Scenario != scenario.Install || c.Verdict() != scenario.Stuck {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			job := checktest.Load(t, c.App, c.Cluster)
			for _, scenarios := range [][]scenario.Name{nil, {scenario.Rollout, scenario.Drain}} {
				r := job.Check(t, check.Options{Options: scenario.Options{Scenarios: scenarios}})
				if len(r.Findings) != 1 || r.Findings[0].Severity != lint.Error || r.Findings[0].Result == nil {
					t.Errorf("scenarios %v: want one error with its evidence, got\n%s", scenarios, checktest.Text(t, r))
				}
			}
		})
	}
}

func TestEveryFindingPointsIntoTheInput(t *testing.T) {
	for _, c := range checktest.Cases(t) {
		for _, cluster := range []string{c.Cluster, ""} {
			r := checktest.Load(t, c.App, cluster).Check(t, check.Options{})
			if slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
				return f.At.File != checktest.AppFile || f.At.Line == 0 || f.Detail == "" || f.Rule == lint.Undecided
			}) {
				t.Errorf("%s on %s:\n%s", c.Name, r.Cluster.Source, checktest.Text(t, r))
			}
		}
	}
}
