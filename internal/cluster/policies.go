package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/source"
)

// A Policy is a placement policy that exists in the cluster. A
// ClusterPlacementPolicy has the same fields, and no namespace.
type Policy struct {
	*v1alpha1.PlacementPolicy
	Source source.Locator
	// Orphaned is true if a controller has seen the policy, and its webhook has since been removed.
	Orphaned bool
}

// WebhookName is that of the controller's webhook configurations.
const WebhookName = "kubestow"

const webhookKind = "MutatingWebhookConfiguration"

// A WebhookConfiguration is the part of the controller's MutatingWebhookConfiguration
// that says which namespaces' pods reach it.
type WebhookConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []struct {
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	} `json:"webhooks"`
}

// Policies returns the placement policies among the objects. Where the webhook's
// configuration is among them too, each is confined to the namespaces that it serves.
func (b *Builder) Policies() []Policy {
	var policies []Policy
	for _, e := range b.entries {
		switch o := e.Object.(type) {
		case *v1alpha1.PlacementPolicy:
			if b.serves(o.Namespace) {
				policies = append(policies, b.policy(o, e.Source))
			}
		case *v1alpha1.ClusterPlacementPolicy:
			policies = append(policies, b.policy(confined((*v1alpha1.PlacementPolicy)(o), b.served()), e.Source))
		}
	}
	slices.SortFunc(policies, func(a, b Policy) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return policies
}

func (b *Builder) policy(p *v1alpha1.PlacementPolicy, at source.Locator) Policy {
	return Policy{p, at, b.noWebhook && p.Status.ObservedGeneration > 0}
}

// NoteWebhookListed records that the webhook's configuration was asked for, so that it
// does not exist if it was not added.
func (b *Builder) NoteWebhookListed() {
	_, added := b.entries[key{kind: webhookKind, name: WebhookName}]
	b.noWebhook = !added
}

// served selects the namespaces whose pods reach the webhook. It is nil if that is not known.
func (b *Builder) served() *metav1.LabelSelector {
	c, ok := b.entries[key{kind: webhookKind, name: WebhookName}].Object.(*WebhookConfiguration)
	if !ok || len(c.Webhooks) == 0 {
		return nil
	}
	return c.Webhooks[0].NamespaceSelector
}

func (b *Builder) serves(namespace string) bool {
	own := labels.Set{corev1.LabelMetadataName: namespace}
	if listed, ok := b.entries[key{kind: "Namespace", name: namespace}]; ok {
		own = listed.Object.GetLabels()
	}
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(b.served(), &metav1.LabelSelector{}))
	return err != nil || selector.Matches(own)
}

// confined returns a cluster policy that matches what p does, within the given namespaces.
func confined(p *v1alpha1.PlacementPolicy, namespaces *metav1.LabelSelector) *v1alpha1.PlacementPolicy {
	if namespaces == nil {
		return p
	}
	p = p.DeepCopy()
	p.Spec.Match = cmp.Or(p.Spec.Match, &v1alpha1.Match{})
	both := cmp.Or(p.Spec.Match.NamespaceSelector, &metav1.LabelSelector{})
	both.MatchExpressions = append(both.MatchExpressions, namespaces.MatchExpressions...)
	for key, value := range namespaces.MatchLabels {
		both.MatchExpressions = append(both.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	p.Spec.Match.NamespaceSelector = both
	return p
}

// seesPolicies reports whether every policy that can reach a namespace is among the objects.
func (b *Builder) seesPolicies(namespace string) bool {
	return b.complete && !hides(b.unseen, "clusterplacementpolicies", "") && !hides(b.unseen, "placementpolicies", namespace)
}
