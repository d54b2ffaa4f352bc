package scheduler

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/source"
)

// volumes is what VolumeBinding and VolumeZone know of a pod.
type volumes struct {
	// nodes are those that its volumes allow whatever other pods do; nil for all.
	nodes *nodeSet
	// limit is the first claim that narrows nodes.
	limit   claimUse
	unbound []*claim
}

// A claimUse is where a pod's workload names a claim.
type claimUse struct {
	name string
	// field leads from the pod's spec to the volume. It is nil for a claim template.
	field source.Path
	// unbindable says why no volume will ever back the claim.
	unbindable string
}

// A claim gets its volume where its first pod lands, and keeps later ones near it.
type claim struct {
	claimUse
	// id is the claim's namespace and name.
	id string
	// holds is the topology within one domain of which its volume can be reached.
	holds *topology
	// pool is nil if volumes are provisioned on demand.
	pool *pool
	size int64
}

// WithClaims returns a pod like p that also mounts the given claims, which its
// StatefulSet creates unless they exist.
func (m *Model) WithClaims(p *Pod, claims []*corev1.PersistentVolumeClaim) *Pod {
	with := *p
	with.volumes.unbound = slices.Clone(p.volumes.unbound)
	for _, c := range claims {
		if existing := m.storage.claims[claimID(c.Namespace, c.Name)]; existing != nil {
			c = existing
		}
		m.addClaim(&with, c, claimUse{name: c.Name}, true)
	}
	return &with
}

func (m *Model) addVolumes(p *Pod) {
	for i := range p.spec.Volumes {
		v := &p.spec.Volumes[i]
		use := claimUse{name: v.Name, field: source.Path{"volumes"}.Index(i)}
		switch {
		case v.PersistentVolumeClaim != nil:
			use.name = v.PersistentVolumeClaim.ClaimName
			if c := m.storage.claims[claimID(p.Owner.Namespace, use.name)]; c != nil {
				m.addClaim(p, c, use, true)
			} else {
				m.lacksStorage(p, use, "it does not exist", len(m.storage.claims) > 0 && m.storage.inCluster)
			}
		case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
			m.addClaim(p, &corev1.PersistentVolumeClaim{Spec: v.Ephemeral.VolumeClaimTemplate.Spec}, use, false)
		case v.AWSElasticBlockStore != nil || v.GCEPersistentDisk != nil || v.ISCSI != nil || v.RBD != nil:
			p.doubt("the model lacks the rules for in-line disks such as " + v.Name)
		}
	}
}

// addClaim lets a claim limit where p goes. One that lasts outlives the pod.
func (m *Model) addClaim(p *Pod, c *corev1.PersistentVolumeClaim, use claimUse, lasts bool) {
	class, className := m.storage.classOf(c)
	unbound := &claim{claimUse: use, id: claimID(c.Namespace, c.Name), size: c.Spec.Resources.Requests.Storage().Value()}
	if m.assumed != nil {
		if unbound.holds = m.provisionedIn(class, c); lasts && unbound.holds != nil {
			p.volumes.unbound = append(p.volumes.unbound, unbound)
		}
		return
	}
	waits := class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
	volume, ambiguous := m.storage.volumeFor(c, className, !waits && lasts)
	switch {
	case ambiguous:
		p.Unmodelled = "the claim " + use.name + " could get any of several volumes in different places"
	case volume != nil:
		m.limitTo(p, use, m.nodesOfVolume(volume))
	case c.Spec.VolumeName != "":
		m.lacksStorage(p, use, "its volume "+c.Spec.VolumeName+" does not exist", len(m.cluster.Volumes) > 0)
	case class == nil && className != "":
		m.lacksStorage(p, use, "the StorageClass "+className+" does not exist", len(m.cluster.StorageClasses) > 0)
	case class == nil || !waits && !provisions(class):
		m.lacksStorage(p, use, "no volume matches it and nothing provisions one", len(m.cluster.StorageClasses)+len(m.cluster.Volumes) > 0)
	case !provisions(class):
		m.addPooledClaim(p, unbound, m.poolFor(c, className), lasts)
	default:
		m.limitTo(p, use, m.nodesOfClass(class))
		if unbound.holds = m.provisionedIn(class, c); unbound.holds == nil {
			return
		}
		if !waits && p.hasRequiredRules() {
			p.doubt("the StorageClass " + className + " picks the zone of " + use.name + " before its pod is placed")
		}
		if lasts {
			p.volumes.unbound = append(p.volumes.unbound, unbound)
		}
	}
}

func (m *Model) addPooledClaim(p *Pod, c *claim, from *pool, lasts bool) {
	mixes := slices.ContainsFunc(p.volumes.unbound, func(other *claim) bool {
		return other.pool != nil && other.pool != from && other.pool.class == from.class
	})
	if from.holds == nil || mixes || !lasts {
		p.Unmodelled = "the model cannot tell which volume of the StorageClass " + from.class + " the claim " + c.name + " gets"
		return
	}
	c.holds, c.pool = from.holds, from
	p.volumes.unbound = append(p.volumes.unbound, c)
}

// lacksStorage keeps p Pending for want of a storage object, unless the cluster may
// just not list objects of that kind.
func (m *Model) lacksStorage(p *Pod, use claimUse, reason string, kindIsListed bool) {
	switch {
	case m.assumed != nil:
	case kindIsListed && len(m.cluster.Unseen) == 0 || m.seesAll():
		use.unbindable = reason
		p.volumes.limit, p.volumes.nodes = use, new(m.noNodes())
	default:
		p.doubt(fmt.Sprintf("the cluster shows nothing to back the claim %s; add its StorageClasses, claims and volumes", use.name))
	}
}

func (m *Model) limitTo(p *Pod, use claimUse, nodes *nodeSet) {
	switch {
	case nodes == nil || nodes == p.volumes.nodes:
	case p.volumes.nodes == nil:
		p.volumes.limit, p.volumes.nodes = use, nodes
	default:
		p.volumes.nodes = new(p.volumes.nodes.intersect(*nodes))
	}
}

func (p *Pod) hasRequiredRules() bool {
	return len(p.spec.NodeSelector) > 0 || requiredNodeTerms(p.spec) != nil ||
		slices.ContainsFunc(watchersOf(p), func(w watcher) bool { return w.hard })
}

// contestedStorage names the claims and pools through which p can affect other pods.
func (p *Pod) contestedStorage() []string {
	names := p.exclusive
	for _, c := range p.volumes.unbound {
		if c.field != nil {
			names = append(slices.Clip(names), c.id)
		}
		if c.pool != nil {
			names = append(slices.Clip(names), c.pool.class)
		}
	}
	return names
}

// Pinned reports whether a volume will keep p's replacement near p.
func (p *Pod) Pinned() bool { return p.volumes.nodes != nil || len(p.volumes.unbound) > 0 }

// addExclusiveClaims mirrors VolumeRestrictions: one pod in the cluster may use a
// ReadWriteOncePod claim.
func (b *ruleBuilder) addExclusiveClaims() {
	for _, id := range b.pod.exclusive {
		t := &tally{filter: FilterVolume, field: source.Path{"volumes"}, subject: id, topology: b.model.whole}
		t.weigh = oneIf(func(other *Pod) bool { return slices.Contains(other.exclusive, id) })
		b.refusing = append(b.refusing, b.count(t, b.model.residentIndex.byClaim[id]))
	}
}

// filterClaims keeps a pod near the volumes that its claims have got, and on nodes
// that have a free volume for those that have none yet.
func (c *cycle) filterClaims() {
	needed := map[*pool]int32{}
	for _, claim := range c.pod.volumes.unbound {
		home := c.view.homeOf(claim, c.cells)
		if home < 0 && claim.pool != nil {
			needed[claim.pool]++
		}
		for i := range c.cells {
			var fits bool
			switch {
			case home >= 0:
				fits = c.sameDomain(claim.holds, i, home)
			case claim.pool != nil:
				fits = c.takenFrom(claim.pool, i)+needed[claim.pool] <= int32(len(claim.pool.sizes[c.node(i)]))
			default:
				fits = true
			}
			if !fits && c.refuse(i, FilterVolume, nil) {
				c.refusals[i].claim, c.refusals[i].bound = &claim.claimUse, home >= 0
			}
		}
	}
}

// scoreVolumes favours the nodes whose free volumes have most to spare beyond what the
// pod claims. Each claim takes the smallest that is left.
func (c *cycle) scoreVolumes() {
	type demand struct{ claims, size int64 }
	var demands map[*pool]demand
	for _, claim := range c.pod.volumes.unbound {
		if claim.pool != nil && c.view.homeOf(claim, c.cells) < 0 {
			if demands == nil {
				demands = map[*pool]demand{}
			}
			demands[claim.pool] = demand{demands[claim.pool].claims + 1, demands[claim.pool].size + claim.size}
		}
	}
	if demands == nil {
		return
	}
	for _, i := range c.feasible {
		var sum int64
		for from, d := range demands {
			var capacity int64
			for _, size := range from.sizes[c.node(i)][c.takenFrom(from, i):][:d.claims] {
				capacity += size
			}
			sum += maxScore - d.size*maxScore/max(capacity, 1)
		}
		c.scores[i].Volumes = int64(math.Round(float64(sum) / float64(len(demands))))
	}
}

// takenFrom counts the volumes of a pool in a cell's domain that claims have got.
func (c *cycle) takenFrom(from *pool, cell int) (taken int32) {
	for i, other := range c.cells {
		if !c.sameDomain(from.holds, cell, i) {
			continue
		}
		for _, e := range other.Load.Entries {
			if e.Status == claimed && c.view.claims[e.Slot].pool != nil && c.view.claims[e.Slot].pool.class == from.class {
				taken++
			}
		}
	}
	return taken
}

func (c *cycle) sameDomain(t *topology, a, b int) bool {
	if t.perNode {
		return a == b
	}
	return t.domain[c.node(a)] == t.domain[c.node(b)]
}

// IsHeldIn reports whether p's volumes can be reached only from one zone.
func (m *Model) IsHeldIn(p *Pod, zone int) bool {
	return p.volumes.nodes != nil && p.volumes.nodes.within(m.zoneNodes[zone])
}
