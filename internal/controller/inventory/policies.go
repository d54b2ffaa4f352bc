package inventory

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/policy"
)

// A PolicyName identifies a policy. The namespace of a ClusterPlacementPolicy is empty.
type PolicyName = types.NamespacedName

// NameOf returns p's name.
func NameOf(p *policy.Policy) PolicyName { return PolicyName{Namespace: p.Namespace, Name: p.Name} }

// A Policy is a stored policy of either kind, which have the same fields.
type Policy struct {
	*v1alpha1.PlacementPolicy
	// Compiled is nil if the policy is invalid, and Invalid then says why.
	Compiled *policy.Policy
	Invalid  error
}

// Key returns p's name.
func (p *Policy) Key() PolicyName { return PolicyName{Namespace: p.Namespace, Name: p.Name} }

// NewPolicy compiles a policy of either kind.
func NewPolicy(object *v1alpha1.PlacementPolicy) *Policy {
	object.ManagedFields, object.Annotations = nil, nil
	compiled, err := policy.New(policy.Definition{Namespace: object.Namespace, Name: object.Name, Spec: object.Spec})
	return &Policy{PlacementPolicy: object, Compiled: compiled, Invalid: err}
}

func newPolicy(object cluster.Object) *Policy {
	if p, ok := object.(*v1alpha1.ClusterPlacementPolicy); ok {
		return NewPolicy((*v1alpha1.PlacementPolicy)(p))
	}
	return NewPolicy(object.(*v1alpha1.PlacementPolicy))
}

// Policies are the policies at one moment. Their status may be out of date.
type Policies struct {
	All []*Policy
	// Set has the valid ones.
	Set *policy.Set
}

// NewPolicies indexes the given policies.
func NewPolicies(all []*Policy) *Policies {
	var valid []*policy.Policy
	for _, p := range all {
		if p.Compiled != nil {
			valid = append(valid, p.Compiled)
		}
	}
	return &Policies{All: all, Set: policy.NewSet(valid...)}
}

// Policies returns the same pointer until a policy's spec changes.
func (inv *Inventory) Policies() *Policies { return (*inv.policies.Load())() }

// forgetPolicies leaves the indexing to the next reader, so that a burst of changes
// pays for it once.
func (inv *Inventory) forgetPolicies() {
	inv.policies.Store(new(sync.OnceValue(func() *Policies {
		var all []*Policy
		for _, kind := range policyKinds {
			for _, r := range inv.shelves[kind].all() {
				all = append(all, r.object.(*Policy))
			}
		}
		return NewPolicies(all)
	})))
}

// Policy returns the latest version of a policy, or nil.
func (inv *Inventory) Policy(name PolicyName) *Policy {
	kind := (&policy.Definition{Namespace: name.Namespace}).Kind()
	return inv.shelves[kind].get(name.Namespace, name.Name).policy()
}

func (r *record) policy() *Policy {
	if r.gone() {
		return nil
	}
	return r.object.(*Policy)
}
