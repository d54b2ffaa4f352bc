package fix

import (
	"errors"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// Splice returns the files that the plan's input was read from, with its changes made.
func (p *Plan) Splice(files []*manifest.File, namespace string) ([]manifest.Revision, error) {
	// Objects are known by where they begin: names need not be unique.
	s := splicer{namespace, map[source.Position]*workload.Workload{}, map[source.Position]*policyv1.PodDisruptionBudget{}}
	for _, e := range p.Edits {
		s.workloads[e.Before.Locate(nil)] = e.After
	}
	for _, b := range p.Budgets {
		s.budgets[source.Locate(b.Source, nil)] = b.PodDisruptionBudget
	}
	wanted := func(t manifest.Type) bool { return manifest.HoldsWorkloads(t) || isBudget(t) }
	revisions, _, err := manifest.Rewrite(files, wanted, func(o *manifest.Object) (struct{}, error) {
		if isBudget(o.Type) {
			return struct{}{}, s.budget(o)
		}
		return struct{}{}, s.workload(o)
	})
	return revisions, err
}

func isBudget(t manifest.Type) bool { return t.Kind == "PodDisruptionBudget" && cluster.InInput(t) }

type splicer struct {
	namespace string
	workloads map[source.Position]*workload.Workload
	budgets   map[source.Position]*policyv1.PodDisruptionBudget
}

// A budgetSpec has the parts of a budget that changes touch.
type budgetSpec struct {
	MinAvailable   *intstr.IntOrString   `json:"minAvailable,omitempty"`
	MaxUnavailable *intstr.IntOrString   `json:"maxUnavailable,omitempty"`
	Selector       *metav1.LabelSelector `json:"selector,omitempty"`
}

// amounts are the limits of a rolling update.
type amounts struct {
	MaxSurge       *intstr.IntOrString `json:"maxSurge,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

func (s splicer) workload(o *manifest.Object) error {
	workloads, err := o.Placements(s.namespace)
	pace := func(w *workload.Workload) amounts {
		return amounts{MaxSurge: w.Strategy.MaxSurge, MaxUnavailable: w.Strategy.MaxUnavailable}
	}
	for _, w := range workloads {
		if after := s.workloads[w.Locate(nil)]; after != nil {
			err = errors.Join(err, o.SetPlacement(w, &after.Template.Spec), o.Set(w.Path.Key(w.StrategyPath()...), pace(w.Workload), pace(after)))
		}
	}
	return err
}

func (s splicer) budget(o *manifest.Object) error {
	after := s.budgets[o.Outline().Locate(nil)]
	if after == nil {
		return nil
	}
	var before budgetSpec
	spec := source.Path{"spec"}
	if err := o.DecodeAt(spec, &before); err != nil {
		return err
	}
	return o.Set(spec, before, budgetSpec{after.Spec.MinAvailable, after.Spec.MaxUnavailable, after.Spec.Selector})
}
