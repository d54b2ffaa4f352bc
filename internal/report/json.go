package report

import (
	"io"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/scenario"
)

// Scripts rely on the keys below: add to them, but rename none.

type jsonReport struct {
	Cluster   jsonCluster    `json:"cluster"`
	Workloads []jsonWorkload `json:"workloads"`
	Findings  []jsonFinding  `json:"findings"`
	Ignored   int            `json:"ignored,omitzero"`
	Notices   []string       `json:"notices,omitempty"`
}

type jsonCluster struct {
	Source cluster.Source   `json:"source"`
	Nodes  int              `json:"nodes"`
	Unseen []cluster.Unseen `json:"unseen,omitempty"`
}

type jsonWorkload struct {
	Kind        string         `json:"kind"`
	Namespace   string         `json:"namespace"`
	Name        string         `json:"name"`
	Replicas    int            `json:"replicas"`
	FewestNodes int            `json:"fewestNodes,omitzero"`
	Scenarios   []jsonScenario `json:"scenarios"`
}

type jsonScenario struct {
	Name    scenario.Name    `json:"name"`
	Target  string           `json:"target"`
	Verdict scenario.Verdict `json:"verdict"`
	Reason  string           `json:"reason,omitempty"`
	Worst   jsonWorst        `json:"worst"`
	Trace   []jsonStep       `json:"trace"`
}

type jsonWorst struct {
	Node       int  `json:"node"`
	Zone       int  `json:"zone"`
	UpperBound bool `json:"upperBound,omitzero"`
}

type jsonStep struct {
	Action    scenario.Action   `json:"action"`
	Workload  string            `json:"workload,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Pod       string            `json:"pod,omitempty"`
	Revision  scenario.Revision `json:"revision,omitempty"`
	Node      string            `json:"node,omitempty"`
	Zone      string            `json:"zone,omitempty"`
	Refusals  []jsonRefusal     `json:"refusals,omitempty"`
	Note      string            `json:"note,omitempty"`
}

type jsonRefusal struct {
	Filter string   `json:"filter"`
	Reason string   `json:"reason"`
	Count  int      `json:"count"`
	Nodes  []string `json:"nodes"`
}

// maxRefusedNodes keeps a report from growing with nodes times workloads.
const maxRefusedNodes = 20

func newJSONRefusal(r scenario.Refusal) jsonRefusal {
	shown := jsonRefusal{Filter: r.Filter.String(), Reason: r.Reason, Count: r.Count}
	for name := range r.Nodes {
		if shown.Nodes = append(shown.Nodes, name); len(shown.Nodes) == maxRefusedNodes {
			break
		}
	}
	return shown
}

type jsonFinding struct {
	Rule      string        `json:"rule"`
	Severity  string        `json:"severity"`
	Workload  string        `json:"workload"`
	Namespace string        `json:"namespace"`
	File      string        `json:"file"`
	Line      int           `json:"line"`
	Column    int           `json:"column"`
	Message   string        `json:"message"`
	Help      string        `json:"help"`
	Scenario  scenario.Name `json:"scenario,omitempty"`
	Fix       *Fix          `json:"fix,omitempty"`
}

// WriteJSON writes the report for scripts.
func WriteJSON(w io.Writer, r *Report) error {
	out := jsonReport{
		Cluster:   jsonCluster{r.Cluster.Source, len(r.Cluster.Nodes), r.Cluster.Unseen},
		Workloads: convert(r.Outcomes, workloadJSON),
		Findings:  convert(r.Findings, findingJSON),
		Ignored:   r.Ignored,
		Notices:   r.Notices,
	}
	return encode(w, out)
}

// convert maps a slice. Its result is never nil, so that it is written as [].
func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}

func workloadJSON(o scenario.Outcome) jsonWorkload {
	ref := lint.Subject(o.Workload)
	return jsonWorkload{
		Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name,
		Replicas: o.Replicas, FewestNodes: o.FewestNodes, Scenarios: convert(o.Results, scenarioJSON),
	}
}

func scenarioJSON(r scenario.Result) jsonScenario {
	out := jsonScenario{
		Name: r.Scenario, Target: r.Target, Verdict: r.Verdict, Reason: r.Reason,
		Worst: jsonWorst{r.Worst.Node, r.Worst.Zone, !r.Worst.Exact},
		Trace: convert(r.Trace, stepJSON),
	}
	if r.Cause != nil {
		out.Reason = r.Cause.Explanation
	}
	return out
}

func stepJSON(s scenario.Step) jsonStep {
	out := jsonStep{
		Action: s.Action, Namespace: s.Workload.Namespace, Pod: s.Pod, Revision: s.Revision, Node: s.Node, Zone: s.Zone, Note: s.Note,
		Refusals: convert(s.Refusals, newJSONRefusal),
	}
	if s.Workload.Kind != "" {
		out.Workload = s.Workload.String()
	}
	return out
}

func findingJSON(f Finding) jsonFinding {
	out := jsonFinding{
		Rule: f.Rule.Name, Severity: f.Severity.String(), Workload: f.Subject.String(), Namespace: f.Subject.Namespace,
		File: f.At.File, Line: f.At.Line, Column: f.At.Column, Message: f.Message(), Help: f.Advice(), Fix: f.Fix,
	}
	if f.Result != nil {
		out.Scenario = f.Result.Scenario
	}
	return out
}
