package cluster

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPoliciesReachOnlyTheNamespacesThatTheWebhookServes(t *testing.T) {
	const objects = oneNode + `
---
{apiVersion: kubestow.dev/v1alpha1, kind: ClusterPlacementPolicy, metadata: {name: all}, spec: {match: {namespaceSelector: {matchLabels: {team: a}}}}}
---
{apiVersion: kubestow.dev/v1alpha1, kind: PlacementPolicy, metadata: {namespace: shop, name: in}, spec: {}}
---
{apiVersion: kubestow.dev/v1alpha1, kind: PlacementPolicy, metadata: {namespace: spared, name: out}, spec: {}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
webhooks: [{namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [spared]}]}}]
metadata:
  name: `
	for webhook, want := range map[string][]string{
		"kubestow": {"all kubernetes.io/metadata.name notin (spared),team=a", "in", ""},
		"another":  {"all team=a", "in", "out"},
	} {
		b, err := readText(objects + webhook)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]string, 3)
		for i, p := range b.Policies() {
			if got[i] = p.Name; p.Spec.Match != nil {
				got[i] += " " + metav1.FormatLabelSelector(p.Spec.Match.NamespaceSelector)
			}
		}
		equal(t, webhook, got, want)
	}
}

func TestAReplacementStartsFromWhatItsOwnerAskedFor(t *testing.T) {
	const snapshot = "{apiVersion: kubestow.dev/v1alpha1, kind: Snapshot, unseen: "
	placed := pod(`name: pg-1, annotations: {kubestow.dev/receipt: '{"original": {"nodeSelector": {"disk": "ssd"}}}'}, `+ownedBy("Cluster", "pg"),
		"spec: {nodeSelector: {disk: ssd, pool: old}}")
	asked, given := map[string]string{"disk": "ssd"}, map[string]string{"disk": "ssd", "pool": "old"}
	for header, want := range map[string]map[string]string{
		snapshot + "[]}": asked,
		snapshot + "[{resource: placementpolicies, except: [default]}]}": asked,
		// With policies out of sight, what the last pod got is the best guide.
		snapshot + "[{resource: clusterplacementpolicies}]}": given,
		"": given,
	} {
		equal(t, header, build(t, header, oneNode, placed).Workloads[0].Template.Spec.NodeSelector, want)
	}
}
