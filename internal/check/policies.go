package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/workload"
)

// Policies give a workload the placement that its pods would get: first from the
// user's own, as render applies them, then from the cluster's, as the webhook does.
type Policies struct {
	given      *policy.Run
	installed  *policy.Set
	namespaces map[string]map[string]string
	// Notices name the cluster's policies that have no effect.
	Notices []string
}

// NamespaceLabels returns the labels of each namespace of c by its name.
func NamespaceLabels(c *cluster.Cluster) map[string]map[string]string {
	labels := make(map[string]map[string]string, len(c.Namespaces))
	for _, ns := range c.Namespaces {
		labels[ns.Name] = ns.Labels
	}
	return labels
}

// NewPolicies joins the user's policies to those installed in c. One of the
// user's takes the place of its namesake, so that a change can be previewed.
func NewPolicies(given *policy.Run, installed []cluster.Policy, c *cluster.Cluster) *Policies {
	p := &Policies{given: given, namespaces: NamespaceLabels(c)}
	var valid []*policy.Policy
	previewed := map[[2]string]bool{}
	for _, g := range given.Policies() {
		previewed[[2]string{g.Namespace, g.Name}] = true
	}
	for _, o := range installed {
		if previewed[[2]string{o.Namespace, o.Name}] {
			continue
		}
		d := policy.Definition{Namespace: o.Namespace, Name: o.Name, Spec: o.Spec, Source: o.Source}
		switch accepted, err := policy.New(d); {
		case o.Orphaned:
			p.Notices = append(p.Notices, "The cluster's "+d.String()+" has no effect, since kubestow's webhook was removed.")
		case err != nil:
			p.Notices = append(p.Notices, "The cluster's "+d.String()+" is invalid and has no effect.")
		default:
			valid = append(valid, accepted)
		}
	}
	p.installed = policy.NewSet(valid...)
	return p
}

// Place returns w with the policies applied, and what the user should hear of that.
func (p *Policies) Place(w *workload.Workload) (*workload.Workload, []policy.Notice, error) {
	rendered, err := p.given.Apply(w)
	if err != nil {
		return nil, nil, err
	}
	w, notices := rendered.Workload, rendered.Warnings()
	if len(p.installed.Policies()) == 0 || w.Kind == workload.DaemonSet || w.Template.Spec.NodeName != "" || w.Namespace == metav1.NamespaceSystem {
		return w, notices, nil
	}
	// The webhook does not know a custom resource's selector, which is inferred here.
	seen := *w
	if !slices.ContainsFunc(cluster.Kinds(), func(k *cluster.Kind) bool { return k.Kind == string(w.Kind) }) {
		seen.Selector = nil
	}
	admitted, err := p.installed.Match(&seen, p.namespaces[w.Namespace]).Admit()
	if err != nil {
		notices = append(notices, policy.Notice{Text: "the webhook would leave policies out: " + err.Error()})
	}
	if admitted != nil {
		admitted.Workload.Selector = w.Selector
		w = admitted.Workload
	}
	return w, notices, nil
}

// Matching returns the policies, of both origins, that match w.
func (p *Policies) Matching(w *workload.Workload) ([]*policy.Policy, error) {
	rendered, err := p.given.Apply(w)
	if err != nil {
		return nil, err
	}
	return slices.Concat(rendered.Policies(), p.installed.Match(w, p.namespaces[w.Namespace]).Policies()), nil
}
