package policy

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// A Match is one workload and the policies that match it. Methods that return a
// Match leave the receiver as it was.
type Match struct {
	set      *Set
	workload *workload.Workload
	hits     []hit // in overrideOrder
	// spared are the policies that would match, were the workload no DaemonSet.
	spared   []*Policy
	admitted bool
}

type hit struct {
	policy   *Policy
	entries  []int
	enforced bool
}

// Policies returns the policies that match, those in Audit mode included, in
// the order of replace and merge.
func (m Match) Policies() []*Policy {
	policies := make([]*Policy, len(m.hits))
	for i, h := range m.hits {
		policies[i] = h.policy
	}
	return policies
}

// Spared returns the policies that leave the workload alone only because it is
// a DaemonSet that they do not ask for.
func (m Match) Spared() []*Policy { return m.spared }

// Enforcing returns m with the Audit policy p treated as enforced.
func (m Match) Enforcing(p *Policy) Match {
	m.hits = slices.Clone(m.hits)
	for i := range m.hits {
		if m.hits[i].policy == p {
			m.hits[i].enforced = true
		}
	}
	return m
}

// ForPod returns m with one actual pod of the workload, as admission sees it, in
// the place of its template. See [placement.Target.Admitted].
func (m Match) ForPod(pod *corev1.Pod) Match {
	w := *m.workload
	w.Template = corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	m.workload, m.admitted = &w, true
	return m
}

// Apply merges the enforced policies into the workload.
func (m Match) Apply() (*Result, error) {
	w := m.workload
	target := placement.Target{Kind: string(w.Kind), Namespace: w.Namespace, Selector: w.Selector, Template: &w.Template, Admitted: m.admitted}
	merged, err := placement.Merge(&target, m.layers())
	if err != nil {
		return nil, m.locate(err)
	}
	r := &Result{Result: merged, Match: m, Workload: w}
	if merged.Changed() {
		placed := *w
		placement.SetFields(&placed.Template.Spec, merged.Fields)
		placed.Source = r
		r.Workload = &placed
	}
	return r, nil
}

// Admit is Apply as the webhook does it. A result that the API server would
// refuse, or a change that fails one of checks, counts as a failure. After a
// failure it tries again without the namespaced policies, so that a tenant cannot
// cancel a cluster policy that way.
//
// It can return both: the result without the namespaced policies, and the error
// that they caused. With a nil result, pods go unchanged.
func (m Match) Admit(checks ...func(*Result) error) (*Result, error) {
	r, err := m.applyValid(checks)
	if err == nil {
		return r, nil
	}
	cluster := slices.IndexFunc(m.hits, func(h hit) bool { return !h.policy.Namespaced() })
	if cluster <= 0 {
		return nil, err
	}
	m.hits = m.hits[cluster:]
	if r, clusterErr := m.applyValid(checks); clusterErr == nil {
		return r, err
	}
	return nil, err
}

func (m Match) applyValid(checks []func(*Result) error) (*Result, error) {
	r, err := m.Apply()
	if err != nil || !r.Changed() {
		return r, err
	}
	t := &r.Workload.Template
	onWorkload, onPods := placement.Validate(&t.Spec, t.Labels, field.NewPath("spec"))
	if errs := slices.Concat(onWorkload, onPods); len(errs) > 0 {
		return nil, fmt.Errorf("%s: the API server would refuse its pods: %w", m.workload, errs.ToAggregate())
	}
	for _, check := range checks {
		if err := check(r); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (m Match) layers() placement.Layers {
	var layers placement.Layers
	var defaulting []hit
	for _, h := range m.hits {
		if !h.enforced {
			continue
		}
		hasDefaults := h.policy.top.Defaults != nil
		layers.Overrides = append(layers.Overrides, &h.policy.top)
		for _, i := range h.entries {
			layers.Overrides = append(layers.Overrides, &h.policy.entries[i])
			hasDefaults = hasDefaults || h.policy.entries[i].Defaults != nil
		}
		if hasDefaults {
			defaulting = append(defaulting, h)
		}
	}
	slices.SortFunc(defaulting, func(a, b hit) int { return defaultsOrder(a.policy, b.policy) })
	for _, h := range defaulting {
		for _, i := range h.entries {
			layers.Defaults = append(layers.Defaults, &h.policy.entries[i])
		}
		layers.Defaults = append(layers.Defaults, &h.policy.top)
	}
	return layers
}

// PolicyOf returns the policy that wrote a rule, or nil for the workload's own.
func (m Match) PolicyOf(o placement.Origin) *Policy { return m.set.owners[o.Layer] }

// Position returns where a rule was written or, with a path, a field below it.
func (m Match) Position(o placement.Origin, below ...string) source.Position {
	path := append(o.Path(), below...)
	if p := m.PolicyOf(o); p != nil {
		return p.Position(path...)
	}
	return m.workload.Locate(m.workload.PodSpecPath().Key(path...))
}

// An ApplyError is a merge that failed. It wraps package placement's error.
type ApplyError struct {
	// Policies are those that had a share in it.
	Policies []*Policy
	message  string
	err      error
}

func (e *ApplyError) Error() string { return e.message }
func (e *ApplyError) Unwrap() error { return e.err }

// locate adds the workload and the positions of the rules to an error of the merge.
func (m Match) locate(err error) error {
	var origins []placement.Origin
	text := err.Error()
	if e, ok := errors.AsType[*placement.ConflictError](err); ok {
		text = e.Describe(func(d placement.Demand) string {
			origins = append(origins, d.From)
			return d.Rule + " from " + m.origin(d.From)
		}) + "; use replace to overrule a rule, or narrow the policy's match"
	} else if e, ok := errors.AsType[*placement.RenameError](err); ok {
		origins = []placement.Origin{e.Second, e.First}
	} else if e, ok := errors.AsType[*placement.TooManyTermsError](err); ok {
		origins = []placement.Origin{e.From}
	}
	e := &ApplyError{err: err}
	var at source.Position
	for _, o := range origins {
		if p := m.PolicyOf(o); p != nil {
			at = m.Position(o)
			if !slices.Contains(e.Policies, p) {
				e.Policies = append(e.Policies, p)
			}
		}
	}
	e.message = m.workload.String() + ": " + text
	return &source.Error{At: at, Err: e}
}
