package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// A world is what all judges of one Run share. Only its caches change once it is made.
type world struct {
	cancelled func() bool
	cluster   *cluster.Cluster
	model     *scheduler.Model
	options   Options
	effort    effort
	// target is the outage that Options.Target names, if any.
	target scheduler.Outage

	// subjects are the input's workloads, then the cluster's other ones.
	subjects []*subject
	reported []*subject
	byRef    map[workload.Ref]*subject
	index    *scheduler.Index
	crowds   crowds

	arenasLock  sync.Mutex
	arenas      map[arenaKey]*arena
	knownRivals sync.Map
}

func newWorld(ctx context.Context, c *cluster.Cluster, workloads []*workload.Workload, opts Options) (*world, error) {
	w := &world{
		cancelled: func() bool { return ctx.Err() != nil },
		cluster:   c,
		model:     scheduler.New(c),
		options:   opts,
		byRef:     map[workload.Ref]*subject{},
		index:     scheduler.NewIndex(),
		arenas:    map[arenaKey]*arena{},
	}
	if err := w.findTarget(); err != nil {
		return nil, err
	}
	w.addSubjects(workloads)
	for _, s := range w.subjects {
		if w.byRef[s.ref] == s {
			s.competes = !s.finishes()
			for _, p := range s.kindsOfPod() {
				w.index.Add(p)
			}
		}
	}
	w.index.Seal()
	if c.Source == cluster.Assumed {
		for _, s := range w.subjects {
			for _, p := range slices.Concat(s.current, s.updated) {
				p.AssumePartners(w.index)
			}
		}
	}
	w.addBudgets()
	w.addCrowds()
	w.effort = effortFor(opts.Budget, len(w.reported), c.Source == cluster.Assumed)
	return w, nil
}

func (w *world) addSubjects(workloads []*workload.Workload) {
	autoscalers := map[workload.Ref]cluster.Autoscaler{}
	for _, a := range w.cluster.Autoscalers {
		target := a.Spec.ScaleTargetRef
		autoscalers[workload.Ref{Kind: workload.Kind(target.Kind), Namespace: a.Namespace, Name: target.Name}] = a
	}
	add := func(from *workload.Workload) *subject {
		s := w.newSubject(from, autoscalers[from.Ref].HorizontalPodAutoscaler)
		w.subjects = append(w.subjects, s)
		// Of namesakes the last is the one that others meet, as after kubectl apply.
		w.byRef[s.ref] = s
		return s
	}
	for _, input := range workloads {
		if s := add(input); w.options.Only == nil || w.options.Only(input) {
			w.reported = append(w.reported, s)
		}
	}
	disrupts, waiting := w.options.plays(Drain) || w.options.plays(ZoneLoss), map[workload.Ref]bool{}
	for _, p := range w.cluster.Pods {
		if p.Spec.NodeName == "" {
			waiting[p.Owner] = true
		}
	}
	for _, existing := range w.cluster.Workloads {
		runs := len(w.model.Residents(existing.Ref)) > 0
		// A file may list a workload and leave out its pods, which could then be anywhere.
		podsLeftOut := !runs && !waiting[existing.Ref] && !w.cluster.Complete
		if w.byRef[existing.Ref] == nil && (runs && disrupts || podsLeftOut) {
			add(existing)
		}
	}
}

func (w *world) findTarget() error {
	name := w.options.Target
	if name == "" {
		return nil
	}
	node, isNode := w.model.NodeNamed(name)
	zone := slices.Index(w.model.Zones(), name)
	switch {
	case isNode && (zone < 0 || w.options.plays(Drain)):
		w.target = scheduler.Outage{Condition: scheduler.Cordoned, Target: node}
	case zone >= 0:
		w.target = scheduler.Outage{Condition: scheduler.Unreachable, Target: zone}
	case w.cluster.Hides("nodes", ""):
	default:
		var nodes []string
		for _, n := range w.cluster.Nodes {
			nodes = append(nodes, n.Name)
		}
		return fmt.Errorf("the target %q is no node (%s) and no zone (%s) of the cluster", name,
			cmp.Or(english.Some(nodes, 4), "it has none"), cmp.Or(english.Some(w.model.Zones(), 4), "it has none"))
	}
	return nil
}

// isSampled reports whether the scheduler scores only some of the nodes that fit.
func (w *world) isSampled() bool { return w.model.Nodes() > w.model.SampleSize() }

func (w *world) nameOf(o scheduler.Outage) string {
	switch {
	case o.Condition == scheduler.Unreachable:
		return w.model.Zones()[o.Target]
	case o.Condition == scheduler.Cordoned && o.Target != scheduler.AnyNode:
		return w.model.NodeName(o.Target)
	}
	return ""
}

func (w *world) zoneName(node int) string {
	if zone := w.model.ZoneOf(node); zone >= 0 {
		return w.model.Zones()[zone]
	}
	return ""
}
