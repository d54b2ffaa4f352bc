package checktest

import (
	"embed"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
)

//go:embed testdata/cases
var cases embed.FS

// A Case is a small scenario after a public bug report, with what a real control
// plane did in several runs of it.
type Case struct {
	Name         string
	App, Cluster string

	Workload string        `json:"workload"`
	Scenario scenario.Name `json:"scenario"`
	Target   string        `json:"target"`
	// Finding marks a case that completes but must draw a warning.
	Finding  bool `json:"finding"`
	Observed struct {
		Outcomes map[scenario.Verdict]int `json:"outcomes"`
		// Layouts read like "zones 2/1, nodes 1/1/1", largest first.
		Layouts map[string]int `json:"layouts"`
	} `json:"observed"`
}

// Cases returns all the cases, by name.
func Cases(t testing.TB) []Case {
	t.Helper()
	const root = "testdata/cases"
	dirs, err := cases.ReadDir(root)
	must(t, err)
	all := make([]Case, len(dirs))
	for i, dir := range dirs {
		read := func(name string) []byte {
			data, err := cases.ReadFile(path.Join(root, dir.Name(), name))
			must(t, err)
			return data
		}
		all[i] = Case{Name: dir.Name(), App: string(read("app.yaml")), Cluster: string(read("cluster.yaml"))}
		must(t, json.Unmarshal(read("case.json"), &all[i]))
	}
	return all
}

// Options narrow a check to the case's scenario.
func (c Case) Options() check.Options {
	return check.Options{Options: scenario.Options{Scenarios: []scenario.Name{c.Scenario}, Target: c.Target}}
}

// Verdict sums up the runs that were observed.
func (c Case) Verdict() scenario.Verdict {
	switch outcomes := c.Observed.Outcomes; {
	case outcomes[scenario.Stuck] == 0:
		return scenario.Completes
	case outcomes[scenario.Completes] == 0:
		return scenario.Stuck
	}
	return scenario.MayStick
}

// Worst returns the most replicas that were seen on one node and in one zone.
func (c Case) Worst() (node, zone int) {
	for layout := range c.Observed.Layouts {
		zones, nodes, _ := strings.Cut(layout, ", ")
		var inZone, onNode int
		// A layout with no pods has no numbers, and leaves these at 0.
		_, _ = fmt.Sscanf(zones, "zones %d", &inZone)
		_, _ = fmt.Sscanf(nodes, "nodes %d", &onNode)
		node, zone = max(node, onNode), max(zone, inZone)
	}
	return node, zone
}

// ResultIn returns the result for the case's workload and scenario.
func (c Case) ResultIn(t testing.TB, r *report.Report) *scenario.Result {
	t.Helper()
	for i, o := range r.Outcomes {
		if result := report.ResultOf(&r.Outcomes[i], c.Scenario); result != nil && o.Workload.String() == c.Workload {
			return result
		}
	}
	t.Fatalf("no %s result for %s in\n%s", c.Scenario, c.Workload, Text(t, r))
	return nil
}
