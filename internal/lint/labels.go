package lint

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/suggest"
)

// ControlPlaneRole is the label and the taint of control-plane nodes.
const ControlPlaneRole = "node-role.kubernetes.io/control-plane"

const (
	masterRole = "node-role.kubernetes.io/master"
	betaOS     = "beta.kubernetes.io/os"
	betaArch   = "beta.kubernetes.io/arch"
)

// successor returns the label that took the place of a deprecated one, or "".
func successor(key string) string {
	switch key {
	case corev1.LabelFailureDomainBetaZone:
		return corev1.LabelTopologyZone
	case corev1.LabelFailureDomainBetaRegion:
		return corev1.LabelTopologyRegion
	case corev1.LabelInstanceType:
		return corev1.LabelInstanceTypeStable
	case betaOS:
		return corev1.LabelOSStable
	case betaArch:
		return corev1.LabelArchStable
	case masterRole:
		return ControlPlaneRole
	}
	return ""
}

// current returns a label's successor, or the label itself if it has none.
func current(key string) string {
	if next := successor(key); next != "" {
		return next
	}
	return key
}

var wellKnownLabels = []string{
	corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
	corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable, ControlPlaneRole,
}

// imitated returns the well-known label that key is a garbled form of, or "".
// Such a key is wrong in any cluster: only Kubernetes defines labels in its domains.
func imitated(key string) string {
	if successor(key) != "" || slices.Contains(wellKnownLabels, key) {
		return ""
	}
	prefix, _, prefixed := strings.Cut(key, "/")
	// Administrators choose the names under these two prefixes.
	open := prefix == "node-role.kubernetes.io" || strings.HasSuffix(prefix, "node-restriction.kubernetes.io")
	reserved := prefixed && !open && (strings.HasSuffix("."+prefix, ".kubernetes.io") || prefix == "k8s.io" || prefix == "topology.k8s.io")
	if known := namesake(key); reserved && known != "" {
		return known
	}
	for _, known := range wellKnownLabels {
		// topology.kubernetes.io/rack is close to /zone in letters only.
		if !open && isSlip(key, known) && (labelName(key) == labelName(known) || isSlip(labelName(key), labelName(known))) {
			return known
		}
	}
	return ""
}

// namesake returns the well-known label that a key shares its name with, or "".
func namesake(key string) string {
	switch name := strings.ToLower(labelName(key)); name {
	case "host", "node", "nodename", "node-name":
		return corev1.LabelHostname
	case "availability-zone", "az":
		return corev1.LabelTopologyZone
	case "architecture":
		return corev1.LabelArchStable
	default:
		if i := slices.IndexFunc(wellKnownLabels, func(known string) bool { return labelName(known) == name }); i >= 0 {
			return wellKnownLabels[i]
		}
		return ""
	}
}

// kubeletValue returns what the kubelet calls a platform that goes by another
// name elsewhere, or value itself.
func kubeletValue(key, value string) string {
	if key = current(key); key != corev1.LabelArchStable && key != corev1.LabelOSStable {
		return value
	}
	switch value = strings.ToLower(value); value {
	case "x86_64", "x86-64", "x64":
		return "amd64"
	case "aarch64":
		return "arm64"
	}
	return value
}

// meansValue reports whether a rule's value surely stands for one that nodes have. A role
// is given by the key alone, and installers differ on the value.
func meansValue(key, written, carried string) bool {
	isFlag := func(value string) bool { return value == "" || value == "true" }
	return strings.EqualFold(kubeletValue(key, written), carried) ||
		strings.HasPrefix(key, "node-role.kubernetes.io/") && isFlag(written) && isFlag(carried)
}

// carried returns a label that real nodes have and that key may stand for, or "".
func (v *nodeView) carried(key string) string {
	guesses := []string{successor(key), imitated(key), namesake(key)}
	if len(v.usable) > 0 {
		for label := range v.usable[0].Labels {
			if isSlip(key, label) || successor(label) == key {
				guesses = append(guesses, label)
			}
		}
		slices.Sort(guesses[3:])
	}
	for _, guess := range guesses {
		if guess != "" && guess != key && v.use(guess).have > 0 {
			return guess
		}
	}
	return ""
}

// isSlip reports whether a looks like a mistyped b, and not like its sibling:
// web-a and web-b, or redis1 and redis2, are different names on purpose.
func isSlip(a, b string) bool {
	if a == b || min(len(a), len(b)) < 3 || max(len(a)-len(b), len(b)-len(a)) > 2 {
		return false
	}
	if strings.EqualFold(a, b) {
		return true
	}
	return stem(a) != stem(b) && max(len(a), len(b)) > 3 && suggest.Closest(a, []string{b}) != ""
}

// stem returns a name without the number or the one or two letters that tell siblings apart.
func stem(name string) string {
	if i := strings.LastIndexAny(name, "-_."); i >= 0 && len(name)-i <= 3 {
		return name[:i]
	}
	return strings.TrimRight(name, "0123456789")
}
