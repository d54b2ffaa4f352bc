package scheduler

import corev1 "k8s.io/api/core/v1"

// A topology divides the nodes into domains by the value of one label.
type topology struct {
	key string
	// domain is each node's, or -1 if it lacks the label.
	domain   []int32
	values   []string
	members  [][]int32
	labelled nodeSet
	// perNode is true if no two nodes share a domain, however the cluster grows.
	perNode bool
}

func (m *Model) topology(key string) *topology {
	if m.assumed != nil {
		key = assumedKey(key)
	}
	t, ok := m.topologies[key]
	if !ok {
		t = m.divide(key, func(n *node) (string, bool) {
			value, ok := n.Labels[key]
			return value, ok
		})
		m.topologies[key] = t
	}
	return t
}

// nodeTopology has a domain for each node, labelled or not.
func (m *Model) nodeTopology() *topology {
	return m.divide(corev1.LabelHostname, func(n *node) (string, bool) { return n.Name, true })
}

// clusterTopology has one domain, even if there are no nodes.
func (m *Model) clusterTopology() *topology {
	t := m.divide("", func(*node) (string, bool) { return "", true })
	t.perNode = false
	if len(t.members) == 0 {
		t.values, t.members = []string{""}, [][]int32{nil}
	}
	return t
}

func (m *Model) divide(key string, valueOf func(*node) (string, bool)) *topology {
	t := &topology{key: key, domain: make([]int32, len(m.nodes)), labelled: m.noNodes(), perNode: true}
	numbers := map[string]int32{}
	for i := range m.nodes {
		value, ok := valueOf(&m.nodes[i])
		if !ok {
			t.domain[i] = -1
			continue
		}
		d, seen := numbers[value]
		if !seen {
			d = int32(len(t.values))
			numbers[value] = d
			t.values = append(t.values, value)
			t.members = append(t.members, nil)
		}
		t.domain[i] = d
		t.members[d] = append(t.members[d], int32(i))
		t.labelled.add(i)
		if seen || m.isStandIn(i) && key != corev1.LabelHostname {
			t.perNode = false
		}
	}
	return t
}

// isDomain reports whether nodes are exactly those of one domain, or none.
func (t *topology) isDomain(nodes nodeSet) bool {
	first := -1
	for n := range t.domain {
		if first < 0 && nodes.has(n) {
			first = n
		}
	}
	for n, d := range t.domain {
		if first >= 0 && nodes.has(n) != (d == t.domain[first]) {
			return false
		}
	}
	return true
}

// covers reports whether all of nodes have the label.
func (t *topology) covers(nodes nodeSet) bool { return nodes.within(t.labelled) }
