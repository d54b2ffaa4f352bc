package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scenario"
)

// A Sentence tells one or more consecutive steps of a trace.
type Sentence struct {
	Text string
	// End is how many steps of the trace have been told once Text has.
	End int
}

// Narrate condenses a trace: steps that differ only in their pod and node
// become one sentence, and a pod that stops and is gone at once is told once.
func Narrate(trace []scenario.Step) []Sentence {
	var told []Sentence
	for start := 0; start < len(trace); {
		end := runEnd(trace, start)
		run := trace[start:end]
		text := tell(run)
		if a := run[0].Action; (a == scenario.Stopping || a == scenario.Evicted) && end < len(trace) {
			if next := runEnd(trace, end); trace[end].Action == scenario.Gone && samePods(run, trace[end:next]) {
				text, end = text+" and is gone", next
			}
		}
		told = append(told, Sentence{Text: text, End: end})
		start = end
	}
	return told
}

// runEnd returns the end of the steps from start on that one sentence can tell.
func runEnd(trace []scenario.Step, start int) int {
	first := trace[start]
	end := start + 1
	if first.Node == "" || first.Action == scenario.Blocked {
		return end
	}
	for end < len(trace) && trace[end].Action == first.Action &&
		trace[end].Workload == first.Workload && trace[end].Revision == first.Revision {
		end++
	}
	return end
}

func samePods(a, b []scenario.Step) bool {
	return slices.EqualFunc(a, b, func(a, b scenario.Step) bool {
		return a.Workload == b.Workload && a.Revision == b.Revision && a.Node == b.Node
	})
}

func tell(run []scenario.Step) string {
	step := run[0]
	who := step.Workload.Name
	if len(run) == 1 {
		who = cmp.Or(step.Pod, who)
	}
	if step.Revision != "" {
		who += " (" + string(step.Revision) + ")"
	}
	switch step.Action {
	case scenario.Runs:
		return who + " runs on " + places(run)
	case scenario.Scheduled:
		return who + " is placed on " + places(run)
	case scenario.Stopping:
		return who + " stops on " + places(run)
	case scenario.Evicted:
		return who + " is evicted from " + places(run)
	case scenario.Gone:
		return who + " is gone from " + places(run)
	case scenario.Pending:
		return who + " is created: " + refusals(step)
	case scenario.NodeAdded:
		return "the cluster adds " + places(run)
	case scenario.Cordoned:
		return places(run) + " is cordoned"
	case scenario.ZoneLost:
		return Zone(step.Zone) + " is lost"
	default:
		return step.Note
	}
}

// Zone returns "zone a", or just the name where that says as much.
func Zone(name string) string {
	if strings.Contains(name, "zone") {
		return name
	}
	return "zone " + name
}

// places lists the nodes of a run once each, with how many of its pods each has.
func places(run []scenario.Step) string {
	var nodes []string
	pods := map[string]int{}
	for _, step := range run {
		if pods[step.Node]++; pods[step.Node] == 1 {
			nodes = append(nodes, step.Node)
		}
	}
	for i, node := range nodes {
		if pods[node] > 1 {
			nodes[i] = fmt.Sprintf("%s (%d pods)", node, pods[node])
		}
	}
	return english.Some(nodes, 6)
}

func refusals(step scenario.Step) string {
	if len(step.Refusals) == 0 {
		return cmp.Or(step.Note, "no node fits")
	}
	total := 0
	reasons := make([]string, len(step.Refusals))
	for i, r := range step.Refusals {
		total += r.Count
		reasons[i] = fmt.Sprint(r.Count, " ", r.Reason)
	}
	return fmt.Sprintf("0/%d nodes fit, %s", total, strings.Join(reasons, ", "))
}
