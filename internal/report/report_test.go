package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/fatih/color"
	"github.com/google/go-cmp/cmp"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

var webRef = workload.Ref{Kind: workload.Deployment, Namespace: "default", Name: "web"}

func step(action scenario.Action, revision scenario.Revision, node string) scenario.Step {
	return scenario.Step{Action: action, Workload: webRef, Revision: revision, Node: node}
}

func stuckRollout(name, file string, trace ...scenario.Step) *Report {
	w := &workload.Workload{Ref: webRef}
	w.Name = name
	outcomes := []scenario.Outcome{{Workload: w, Replicas: 3, Results: []scenario.Result{
		{Scenario: scenario.Rollout, Verdict: scenario.Stuck, Worst: scenario.Worst{Node: 1, Zone: 3, Exact: true}, Trace: trace},
	}}}
	return &Report{Cluster: &cluster.Cluster{Source: cluster.FromFile}, Outcomes: outcomes, Findings: []Finding{{
		Result: &outcomes[0].Results[0],
		Finding: lint.Finding{
			Rule: lint.RolloutStuck, Severity: lint.Error, Subject: w.Ref, Workload: w,
			At: source.Position{File: file, Line: 19, Column: 11}, Title: "cannot roll out", Detail: "No room [yet].", Help: "make room",
		},
	}}}
}

func TestNarrateCondensesLikeSteps(t *testing.T) {
	pending := step(scenario.Pending, scenario.New, "")
	pending.Refusals = []scenario.Refusal{
		{Filter: scheduler.FilterTaint, Reason: "has a taint", Count: 1, Nodes: slices.Values([]string{"c"})},
		{Filter: scheduler.FilterAntiAffinity, Reason: "fail pod anti-affinity", Count: 2, Nodes: slices.Values([]string{"a", "b"})},
	}
	got := Narrate([]scenario.Step{
		step(scenario.Runs, scenario.Old, "a"), step(scenario.Runs, scenario.Old, "b"), step(scenario.Runs, scenario.Old, "a"),
		step(scenario.Stopping, scenario.Old, "a"), step(scenario.Gone, scenario.Old, "a"),
		step(scenario.Stopping, scenario.Old, "b"), step(scenario.Scheduled, scenario.New, "a"),
		pending, {Action: scenario.Blocked, Note: "no old pod may stop first"},
	})
	want := []Sentence{
		{"web (old) runs on a (2 pods), b", 3},
		{"web (old) stops on a and is gone", 5},
		{"web (old) stops on b", 6},
		{"web (new) is placed on a", 7},
		{"web (new) is created: 0/3 nodes fit, 1 has a taint, 2 fail pod anti-affinity", 8},
		{"no old pod may stop first", 9},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func written(t *testing.T, write func(io.Writer, *Report) error, r *Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextKeepsBothEndsOfALongTrace(t *testing.T) {
	var trace []scenario.Step
	for i := range 40 {
		trace = append(trace, scenario.Step{Action: scenario.Blocked, Note: fmt.Sprint("step ", i+1)})
	}
	text := written(t, WriteText, stuckRollout("web", "app.yaml", trace...))
	for _, want := range []string{"    4. step 4\n    ... 27 more steps", "    32. step 32\n", "    40. step 40\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestOnlyColourPutsEscapesInText(t *testing.T) {
	r := stuckRollout("web\x1b[2J\u202e", "a\rb.yaml", scenario.Step{Action: scenario.Blocked, Note: "bell\a"})
	defer func(was bool) { color.NoColor = was }(color.NoColor)
	t.Setenv("NO_COLOR", "")
	color.NoColor = true
	if text := written(t, WriteText, r); strings.ContainsAny(text, "\x1b\r\a\u202e") {
		t.Errorf("control characters in %q", text)
	}
	color.NoColor = false
	if text := written(t, WriteText, r); !strings.Contains(text, "\x1b[1;31merror:") || strings.Contains(text, "\x1b[2J") {
		t.Errorf("want colour and nothing else in %q", text)
	}
}

func TestJSONHasTheDocumentedKeys(t *testing.T) {
	var got, want any
	for text, into := range map[string]*any{
		written(t, WriteJSON, stuckRollout("web", "app.yaml")): &got,
		`{"cluster": {"source": "file", "nodes": 0},
		  "workloads": [{"kind": "Deployment", "namespace": "default", "name": "web", "replicas": 3,
		    "scenarios": [{"name": "rollout", "target": "", "verdict": "stuck", "worst": {"node": 1, "zone": 3}, "trace": []}]}],
		  "findings": [{"rule": "rollout-stuck", "severity": "error", "workload": "Deployment/web", "namespace": "default",
		    "file": "app.yaml", "line": 19, "column": 11, "message": "Deployment/web cannot roll out. No room [yet].",
		    "help": "make room", "scenario": "rollout"}]}`: &want,
	} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEmptyListsAreNotNull(t *testing.T) {
	r := &Report{Cluster: &cluster.Cluster{Source: cluster.Assumed}}
	if text := written(t, WriteJSON, r) + written(t, WriteSARIF, r); strings.Contains(text, "null") {
		t.Errorf("null in\n%s", text)
	}
}

func TestSARIFLocatesByURI(t *testing.T) {
	for file, want := range map[string]string{"./deploy/my app.yaml": "deploy/my%20app.yaml", "a:b.yaml": "./a:b.yaml", "": ""} {
		var log sarifLog
		if err := json.Unmarshal([]byte(written(t, WriteSARIF, stuckRollout("web", file))), &log); err != nil {
			t.Fatal(err)
		}
		result, got := log.Runs[0].Results[0], ""
		if p := result.Locations[0].Physical; p != nil {
			got = p.Artifact.URI
		}
		if got != want {
			t.Errorf("uri of %q = %q, want %q", file, got, want)
		}
		if rule := log.Runs[0].Tool.Driver.Rules[result.RuleIndex]; rule.ID != result.RuleID || !strings.Contains(result.Message.Text, `\[yet\]`) {
			t.Errorf("result %+v names rule %s", result, rule.ID)
		}
	}
}
