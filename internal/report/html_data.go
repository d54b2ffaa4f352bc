package report

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
)

// pageData is what the page's script draws. Nodes, their labels and taints, and sets of
// them are written once and referred to by index, which keeps the page small at 5,000 nodes.
type pageData struct {
	Basis     string          `json:"basis"`
	Notices   []string        `json:"notices,omitempty"`
	Ignored   int             `json:"ignored"`
	Scenarios []scenario.Name `json:"scenarios"`
	Traits    []string        `json:"traits,omitempty"`
	Nodes     []pageNode      `json:"nodes,omitempty"`
	NodeSets  []pageNodeSet   `json:"nodeSets,omitempty"`
	Workloads []pageWorkload  `json:"workloads,omitempty"`
	Findings  []pageFinding   `json:"findings,omitempty"`

	nodeIndex, traitIndex, setIndex map[string]int
}

type pageNode struct {
	Name     string `json:"name"`
	Zone     string `json:"zone,omitempty"`
	Labels   []int  `json:"labels,omitempty"`
	Taints   []int  `json:"taints,omitempty"`
	Pods     int    `json:"pods,omitempty"`
	Cordoned bool   `json:"cordoned,omitempty"`
	// Added nodes exist only in the traces in which the cluster grows.
	Added bool `json:"added,omitempty"`
}

type pageWorkload struct {
	Title       string `json:"title"`
	Namespace   string `json:"namespace"`
	Replicas    int    `json:"replicas"`
	FewestNodes int    `json:"fewestNodes,omitempty"`
	// Running has the node of each pod that it has in the cluster.
	Running []int                        `json:"running,omitempty"`
	Results map[scenario.Name]pageResult `json:"results"`
}

type pageResult struct {
	Verdict     scenario.Verdict `json:"verdict"`
	Target      string           `json:"target,omitempty"`
	Explanation string           `json:"explanation,omitempty"`
	WorstNode   int              `json:"worstNode,omitempty"`
	WorstZone   int              `json:"worstZone,omitempty"`
	Exact       bool             `json:"exact,omitempty"`
	Frames      []pageFrame      `json:"frames,omitempty"`
}

// A pageFrame is one sentence of a trace, and the steps that it tells.
type pageFrame struct {
	Text  string     `json:"text"`
	Steps []pageStep `json:"steps"`
}

type pageStep struct {
	Action scenario.Action `json:"action"`
	// Other is the pod's workload, if that is not the one whose trace this is.
	Other    string            `json:"other,omitempty"`
	Pod      string            `json:"pod,omitempty"`
	Revision scenario.Revision `json:"revision,omitempty"`
	Node     *int              `json:"node,omitempty"`
	Zone     string            `json:"zone,omitempty"`
	Refusals []pageRefusal     `json:"refusals,omitempty"`
}

type pageRefusal struct {
	Filter  string `json:"filter"`
	Reason  string `json:"reason"`
	NodeSet int    `json:"nodeSet"`
}

// A pageNodeSet is ranges of node indexes, each with its first and last.
type pageNodeSet [][2]int

type pageFinding struct {
	Rule      string `json:"rule"`
	Severity  string `json:"severity"`
	Headline  string `json:"headline"`
	Namespace string `json:"namespace,omitempty"`
	Where     string `json:"where"`
	Detail    string `json:"detail,omitempty"`
	Help      string `json:"help,omitempty"`
	Fix       string `json:"fix,omitempty"`
	TradeOff  string `json:"tradeOff,omitempty"`
	// Workload and Scenarios name the cells that show the problem, the first best.
	Workload  *int            `json:"workload,omitempty"`
	Scenarios []scenario.Name `json:"scenarios,omitempty"`
}

func newPageData(r *Report) *pageData {
	c := r.Cluster
	d := &pageData{
		Basis: r.Basis(), Notices: r.Notices, Ignored: r.Ignored,
		nodeIndex: map[string]int{}, traitIndex: map[string]int{}, setIndex: map[string]int{},
	}
	for _, n := range c.Nodes {
		d.addNode(n)
	}
	running := map[workload.Ref][]int{}
	for _, p := range c.Pods {
		if i, ok := d.nodeIndex[p.Spec.NodeName]; ok {
			d.Nodes[i].Pods++
			running[p.Owner] = append(running[p.Owner], i)
		}
	}

	rows := map[*workload.Workload]*int{}
	played := map[scenario.Name]bool{}
	for i, o := range r.Outcomes {
		w := o.Workload
		rows[w] = &i
		row := pageWorkload{
			Title: w.String(), Namespace: w.Namespace, Replicas: o.Replicas, FewestNodes: o.FewestNodes,
			Running: running[w.Ref], Results: map[scenario.Name]pageResult{},
		}
		for j := range o.Results {
			played[o.Results[j].Scenario] = true
			row.Results[o.Results[j].Scenario] = d.result(w.Ref, &o.Results[j])
		}
		d.Workloads = append(d.Workloads, row)
	}
	d.Scenarios = slices.DeleteFunc(slices.Clone(scenario.All), func(n scenario.Name) bool { return !played[n] })

	for i := range r.Findings {
		d.Findings = append(d.Findings, newPageFinding(&r.Findings[i], rows[r.Findings[i].Workload]))
	}
	return d
}

func newPageFinding(f *Finding, row *int) pageFinding {
	shown := pageFinding{
		Rule: f.Rule.Name, Severity: f.Severity.String(), Headline: f.Headline(), Namespace: f.Subject.Namespace,
		Where: f.Where(), Detail: f.Detail, Help: f.Help, Workload: row,
	}
	if f.Fix != nil {
		shown.Fix, shown.TradeOff = f.Fix.String(), f.Fix.TradeOff
	}
	if f.Result != nil {
		shown.Scenarios = append([]scenario.Name{f.Result.Scenario}, f.Also...)
	}
	return shown
}

func (d *pageData) addNode(n *corev1.Node) {
	node := pageNode{Name: n.Name, Zone: n.Labels[corev1.LabelTopologyZone], Cordoned: n.Spec.Unschedulable}
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		if key != corev1.LabelHostname || n.Labels[key] != n.Name {
			node.Labels = append(node.Labels, d.trait(key+"="+n.Labels[key]))
		}
	}
	for _, t := range n.Spec.Taints {
		node.Taints = append(node.Taints, d.trait(t.ToString()))
	}
	d.nodeIndex[n.Name] = len(d.Nodes)
	d.Nodes = append(d.Nodes, node)
}

func (d *pageData) trait(text string) int {
	i, ok := d.traitIndex[text]
	if !ok {
		i = len(d.Traits)
		d.traitIndex[text] = i
		d.Traits = append(d.Traits, text)
	}
	return i
}

// node returns the index of a node that a trace names.
func (d *pageData) node(name, zone string) int {
	i, ok := d.nodeIndex[name]
	if !ok {
		i = len(d.Nodes)
		d.nodeIndex[name] = i
		d.Nodes = append(d.Nodes, pageNode{Name: name, Zone: zone, Added: true})
	}
	return i
}

func (d *pageData) result(own workload.Ref, r *scenario.Result) pageResult {
	shown := pageResult{
		Verdict: r.Verdict, Target: r.Target, Explanation: r.Reason,
		WorstNode: r.Worst.Node, WorstZone: r.Worst.Zone, Exact: r.Worst.Exact,
	}
	if r.Cause != nil {
		shown.Explanation = r.Cause.Explanation
	}
	start := 0
	for _, sentence := range Narrate(r.Trace) {
		frame := pageFrame{Text: sentence.Text}
		for i := start; i < sentence.End; i++ {
			frame.Steps = append(frame.Steps, d.step(own, &r.Trace[i]))
		}
		shown.Frames, start = append(shown.Frames, frame), sentence.End
	}
	return shown
}

func (d *pageData) step(own workload.Ref, s *scenario.Step) pageStep {
	shown := pageStep{Action: s.Action, Pod: s.Pod, Revision: s.Revision, Zone: s.Zone}
	if s.Workload != own {
		shown.Other = s.Workload.Name
	}
	if s.Node != "" {
		shown.Node = new(d.node(s.Node, s.Zone))
	}
	for _, r := range s.Refusals {
		shown.Refusals = append(shown.Refusals, pageRefusal{Filter: r.Filter.String(), Reason: r.Reason, NodeSet: d.nodeSet(r.Nodes)})
	}
	return shown
}

func (d *pageData) nodeSet(nodes iter.Seq[string]) int {
	var indexes []int
	for name := range nodes {
		indexes = append(indexes, d.node(name, ""))
	}
	slices.Sort(indexes)
	var key []byte
	for _, i := range indexes {
		key = binary.AppendUvarint(key, uint64(i))
	}
	i, ok := d.setIndex[string(key)]
	if !ok {
		i = len(d.NodeSets)
		d.setIndex[string(key)] = i
		d.NodeSets = append(d.NodeSets, rangesOf(indexes))
	}
	return i
}

func rangesOf(indexes []int) pageNodeSet {
	ranges := pageNodeSet{}
	for _, i := range indexes {
		if last := len(ranges) - 1; last >= 0 && ranges[last][1] == i-1 {
			ranges[last][1] = i
		} else {
			ranges = append(ranges, [2]int{i, i})
		}
	}
	return ranges
}
