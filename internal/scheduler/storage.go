package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/cluster"
)

// storage finds the volume behind a claim, and the nodes that can reach it. The
// helpers in component-helpers/storage would do some of this, but they import the
// scheme of every Kubernetes API, which costs more start-up time than the rest.
type storage struct {
	claims  map[string]*corev1.PersistentVolumeClaim
	volumes map[string]*corev1.PersistentVolume
	// reserved holds the volumes that are meant for one claim, by its id.
	reserved map[string]*corev1.PersistentVolume
	// available holds the other volumes of each class, smallest first.
	available    map[string][]*corev1.PersistentVolume
	classes      map[string]*storagev1.StorageClass
	defaultClass *storagev1.StorageClass
	// inCluster is true if the cluster, and not only the input, lists storage.
	inCluster bool

	reachable map[string]*nodeSet
	pools     map[string]*pool
}

// A pool is the ready-made volumes that suit a claim which waits for its first pod.
type pool struct {
	class string
	// holds is nil if the volumes are not each tied to one domain of one topology.
	holds *topology
	// sizes are those of the volumes that each node can reach, smallest first.
	sizes [][]int64
	// assortment is a number for each node, equal where sizes are.
	assortment []int32
}

func claimID(namespace, name string) string { return namespace + "/" + name }

func newStorage(c *cluster.Cluster) storage {
	s := storage{
		claims:    map[string]*corev1.PersistentVolumeClaim{},
		volumes:   map[string]*corev1.PersistentVolume{},
		reserved:  map[string]*corev1.PersistentVolume{},
		available: map[string][]*corev1.PersistentVolume{},
		classes:   map[string]*storagev1.StorageClass{},
		inCluster: len(c.Volumes)+len(c.StorageClasses) > 0,
		reachable: map[string]*nodeSet{},
		pools:     map[string]*pool{},
	}
	named := map[string]bool{}
	for _, claim := range c.Claims {
		s.claims[claimID(claim.Namespace, claim.Name)] = claim
		named[claim.Spec.VolumeName] = true
	}
	for _, v := range c.Volumes {
		s.volumes[v.Name] = v
		switch ref := v.Spec.ClaimRef; {
		case v.Status.Phase == corev1.VolumeReleased || v.Status.Phase == corev1.VolumeFailed:
		case ref != nil:
			s.reserved[claimID(ref.Namespace, ref.Name)] = v
		case !named[v.Name]:
			s.available[v.Spec.StorageClassName] = append(s.available[v.Spec.StorageClassName], v)
		}
	}
	for _, volumes := range s.available {
		slices.SortStableFunc(volumes, compareSizes)
	}
	for _, class := range c.StorageClasses {
		s.classes[class.Name] = class
		isDefault := class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
		if isDefault && (s.defaultClass == nil || s.defaultClass.CreationTimestamp.Before(&class.CreationTimestamp)) {
			s.defaultClass = class
		}
	}
	return s
}

func compareSizes(a, b *corev1.PersistentVolume) int {
	return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
}

func (s *storage) classOf(c *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, string) {
	name, ok := c.Annotations[corev1.BetaStorageClassAnnotation]
	switch {
	case ok:
	case c.Spec.StorageClassName != nil:
		name = *c.Spec.StorageClassName
	case s.defaultClass != nil:
		name = s.defaultClass.Name
	}
	return s.classes[name], name
}

// volumeFor returns the volume that a claim is bound to. If it binds at once, it
// takes the smallest that suits it, as the volume controller would.
func (s *storage) volumeFor(c *corev1.PersistentVolumeClaim, class string, bindsAtOnce bool) (v *corev1.PersistentVolume, ambiguous bool) {
	id := claimID(c.Namespace, c.Name)
	if c.Spec.VolumeName != "" {
		return s.volumes[c.Spec.VolumeName], false
	}
	if v = s.reserved[id]; v != nil || !bindsAtOnce {
		return v, false
	}
	suitable := s.suitable(c, class)
	if len(suitable) == 0 {
		return nil, false
	}
	v = suitable[0]
	s.reserved[id] = v
	s.available[class] = slices.DeleteFunc(s.available[class], func(other *corev1.PersistentVolume) bool { return other == v })
	return v, slices.ContainsFunc(suitable, func(other *corev1.PersistentVolume) bool {
		return compareSizes(v, other) == 0 && !equality.Semantic.DeepEqual(v.Spec.NodeAffinity, other.Spec.NodeAffinity)
	})
}

func (s *storage) suitable(c *corev1.PersistentVolumeClaim, class string) []*corev1.PersistentVolume {
	selector := labels.Everything()
	if c.Spec.Selector != nil {
		selector = parseSelector(c.Spec.Selector, nil, nil, nil)
	}
	mode := func(m *corev1.PersistentVolumeMode) corev1.PersistentVolumeMode {
		return ptr.Deref(m, corev1.PersistentVolumeFilesystem)
	}
	return slices.DeleteFunc(slices.Clone(s.available[class]), func(v *corev1.PersistentVolume) bool {
		lacks := func(access corev1.PersistentVolumeAccessMode) bool {
			return !slices.Contains(v.Spec.AccessModes, access)
		}
		return v.Spec.Capacity.Storage().Cmp(*c.Spec.Resources.Requests.Storage()) < 0 || mode(v.Spec.VolumeMode) != mode(c.Spec.VolumeMode) ||
			slices.ContainsFunc(c.Spec.AccessModes, lacks) || !selector.Matches(labels.Set(v.Labels))
	})
}

func (s *storage) exclusiveClaims(namespace string, spec *corev1.PodSpec) []string {
	var ids []string
	for i := range spec.Volumes {
		if v := spec.Volumes[i].PersistentVolumeClaim; v != nil {
			id := claimID(namespace, v.ClaimName)
			if c := s.claims[id]; c != nil && slices.Contains(c.Spec.AccessModes, corev1.ReadWriteOncePod) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (m *Model) poolFor(c *corev1.PersistentVolumeClaim, class string) *pool {
	suitable := m.storage.suitable(c, class)
	names := []string{class}
	for _, v := range suitable {
		names = append(names, v.Name)
	}
	key := strings.Join(names, " ")
	if known := m.storage.pools[key]; known != nil {
		return known
	}
	p := &pool{class: class, sizes: make([][]int64, len(m.nodes))}
	candidates := []*topology{m.eachNode, m.zones, m.whole}
	for _, v := range suitable {
		nodes := *cmp.Or(m.nodesOfVolume(v), &m.whole.labelled)
		candidates = slices.DeleteFunc(candidates, func(t *topology) bool { return !t.isDomain(nodes) })
		for n := range m.nodes {
			if nodes.has(n) {
				p.sizes[n] = append(p.sizes[n], v.Spec.Capacity.Storage().Value())
			}
		}
	}
	numbers := map[string]int32{}
	for _, sizes := range p.sizes {
		text := fmt.Sprint(sizes)
		if _, known := numbers[text]; !known {
			numbers[text] = int32(len(numbers))
		}
		p.assortment = append(p.assortment, numbers[text])
	}
	if len(candidates) > 0 {
		p.holds = candidates[0]
	}
	m.storage.pools[key] = p
	return p
}

// zoneLabels are the labels of a volume that VolumeZone compares with a node's, each
// with the node label that it falls back on.
var zoneLabels = [...][2]string{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

// nodesOfVolume returns the nodes that can reach v, or nil for all.
func (m *Model) nodesOfVolume(v *corev1.PersistentVolume) *nodeSet {
	var required *corev1.NodeSelector
	key := ""
	if v.Spec.NodeAffinity != nil && v.Spec.NodeAffinity.Required != nil {
		required = v.Spec.NodeAffinity.Required
		key = fmt.Sprint(required.NodeSelectorTerms)
	}
	for _, l := range zoneLabels {
		if value, ok := v.Labels[l[0]]; ok {
			key += " " + l[0] + "=" + value
		}
	}
	if key == "" {
		return nil
	}
	return m.reachable(key, required, func(n *node) bool { return inZonesOf(v, n) })
}

func inZonesOf(v *corev1.PersistentVolume, n *node) bool {
	if !slices.ContainsFunc(zoneLabels[:], func(l [2]string) bool { return labels.Set(n.Labels).Has(l[0]) }) {
		return true
	}
	return !slices.ContainsFunc(zoneLabels[:], func(l [2]string) bool {
		zones, ok := v.Labels[l[0]]
		return ok && !slices.Contains(strings.Split(zones, "__"), cmp.Or(n.Labels[l[0]], n.Labels[l[1]]))
	})
}

// nodesOfClass returns the nodes for which class provisions volumes, or nil for all.
func (m *Model) nodesOfClass(class *storagev1.StorageClass) *nodeSet {
	if len(class.AllowedTopologies) == 0 {
		return nil
	}
	allowed := &corev1.NodeSelector{}
	for _, t := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, e := range t.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: e.Values})
		}
		allowed.NodeSelectorTerms = append(allowed.NodeSelectorTerms, term)
	}
	return m.reachable("class "+class.Name, allowed, func(*node) bool { return true })
}

func (m *Model) reachable(key string, required *corev1.NodeSelector, also func(*node) bool) *nodeSet {
	if known := m.storage.reachable[key]; known != nil {
		return known
	}
	matches := also
	if required != nil {
		selector := nodeaffinity.NewLazyErrorNodeSelector(required)
		matches = func(n *node) bool {
			match, _ := selector.Match(n.Node)
			return match && also(n)
		}
	}
	nodes := m.nodesWhere(matches)
	m.storage.reachable[key] = &nodes
	return &nodes
}
