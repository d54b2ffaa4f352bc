package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

// MayHavePods reports whether objects of type t hold workloads or can have
// [Object.HiddenPods].
func MayHavePods(t Type) bool { return HoldsWorkloads(t) || mayHidePods(t) }

func mayHidePods(t Type) bool {
	group := t.Group()
	if t.Kind == "ReplicationController" {
		return group == ""
	}
	builtIn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	return !builtIn && !HoldsWorkloads(t) && !slices.Contains(podlessGroups, group)
}

// podlessGroups are common API groups whose resources never stand for pods.
var podlessGroups = []string{
	"kubestow.dev", "cert-manager.io", "acme.cert-manager.io", "external-secrets.io",
	"networking.istio.io", "security.istio.io", "telemetry.istio.io", "traefik.io", "cilium.io", "kyverno.io",
	"caching.internal.knative.dev", "networking.internal.knative.dev", "source.toolkit.fluxcd.io",
	"karpenter.sh",
}

// podlessEndings end the kinds that describe or configure something else.
var podlessEndings = []string{
	"Binding", "Certificate", "Class", "Config", "Configuration", "Constraints", "Issuer", "Monitor", "Policy",
	"Probe", "Profile", "Project", "Role", "Route", "Rule", "ScaledObject", "Secret", "Template", "Topic", "User",
}

// HiddenPods returns a line for the user if o may have pods that its manifest does
// not show, as an operator's custom resource does, and otherwise "". Nothing in a
// custom resource says whether it does, so only those known to have none are left out.
func (o *Object) HiddenPods() string {
	if !mayHidePods(o.Type) {
		return ""
	}
	podless := slices.ContainsFunc(podlessEndings, func(ending string) bool { return strings.HasSuffix(o.Kind, ending) })
	if podless && !mentionsPods(lookup(o.node, "spec")) {
		return ""
	}
	at := o.Position()
	return fmt.Sprintf("%s: kubestow cannot see the pods of %s, if it has any", source.Position{File: at.File, Line: at.Line}, o)
}

func mentionsPods(n *yaml.Node) bool {
	if n == nil {
		return false
	}
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		if isKey && (child.Value == "containers" || isPlacementField(child.Value)) || mentionsPods(child) {
			return true
		}
	}
	return false
}
