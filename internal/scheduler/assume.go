package scheduler

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/placement"
)

// assumptions let the nodes of an assumed cluster carry whatever is asked of them.
// Only how many zones or nodes a pod names still matters: each name that the input
// uses stands for one of the cluster's.
type assumptions struct {
	names map[*topology][]string
}

// assumedKey maps a topology key to the one that divides an assumed cluster in the
// same way. Of an unfamiliar key it assumes the best: each node has its own value.
func assumedKey(key string) string {
	name := strings.ToLower(key[strings.LastIndex(key, "/")+1:])
	switch {
	case name == "os" || name == "arch":
		return corev1.LabelOSStable
	case strings.Contains(name, "zone") || strings.Contains(name, "region"):
		return corev1.LabelTopologyZone
	}
	return corev1.LabelHostname
}

// assumedNodes returns the nodes that meet the node rules of spec.
func (m *Model) assumedNodes(spec *corev1.PodSpec) nodeSet {
	if placement.Unsatisfiable(placement.FieldsOf(spec)) != nil {
		return m.noNodes()
	}
	nodes := m.whole.labelled
	for _, t := range []*topology{m.zones, m.eachNode} {
		if names := namedValues(spec, t.key); names != nil {
			nodes = nodes.intersect(m.standFor(t, names, nodes))
		}
	}
	return nodes
}

// standFor returns the nodes of as many domains as there are names, chosen among
// those that have one of the given nodes.
func (m *Model) standFor(t *topology, names []string, among nodeSet) nodeSet {
	if m.assumed.names == nil {
		m.assumed.names = map[*topology][]string{}
	}
	domains := slices.DeleteFunc(slices.Clone(t.members), func(members []int32) bool {
		return m.isStandIn(int(members[0])) || !among.has(int(members[0]))
	})
	if len(names) > len(domains) {
		return among
	}
	set := m.noNodes()
	for _, name := range names {
		if !slices.Contains(m.assumed.names[t], name) {
			m.assumed.names[t] = append(m.assumed.names[t], name)
		}
		d := slices.Index(m.assumed.names[t], name) % len(domains)
		for set.has(int(domains[d][0])) {
			d = (d + 1) % len(domains)
		}
		for _, n := range domains[d] {
			set.add(int(n))
		}
	}
	return set
}

// namedValues returns the only values of a node label that spec allows, or nil if
// it does not list them.
func namedValues(spec *corev1.PodSpec, key string) []string {
	if value, ok := spec.NodeSelector[key]; ok {
		return []string{value}
	}
	if key == corev1.LabelHostname && spec.NodeName != "" {
		return []string{spec.NodeName}
	}
	var values []string
	for _, term := range requiredNodeTerms(spec) {
		i := slices.IndexFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == key && r.Operator == corev1.NodeSelectorOpIn
		})
		if i < 0 {
			return nil
		}
		values = append(values, term.MatchExpressions[i].Values...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// AssumePartners drops p's need to be near pods that are not among those indexed:
// on an assumed cluster they run wherever p could want them.
func (p *Pod) AssumePartners(input *Index) {
	p.terms = slices.DeleteFunc(slices.Clone(p.terms), func(t *term) bool {
		return t.kind == requiredAffinity && !t.selectsNothing() && len(input.selectedBy(&t.selection)) == 0
	})
}
