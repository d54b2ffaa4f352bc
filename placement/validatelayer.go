package placement

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// ValidatePlacement checks what a user wrote in an operator's resource, at
// path, for an operator's own webhook or status.
func ValidatePlacement(p v1alpha1.Placement, path *field.Path) field.ErrorList {
	return (&Layer{Placement: p}).Validate(path)
}

// Validate checks the layer, which is at path. Merging valid layers into a
// valid workload gives a valid workload with valid pods.
func (l *Layer) Validate(path *field.Path) field.ErrorList {
	v := validator{podHas: func(string) bool { return true }, fills: l.MissingSelectors != v1alpha1.KeepSelectors}
	v.rules(l.Defaults, path.Child("defaults"))
	v.rules(l.Merge, path.Child("merge"))
	if f := l.Replace; f != nil {
		v.block(f, path.Child("replace"))
		if f.Affinity != nil && *f.Affinity == (corev1.Affinity{}) {
			v.add(field.Required(path.Child("replace", "affinity"),
				"name the parts to replace: nodeAffinity, podAffinity or podAntiAffinity ({} clears a part)"))
		}
	}
	for _, old := range slices.Sorted(maps.Keys(l.RenameTopologyKeys)) {
		key, at := string(l.RenameTopologyKeys[old]), path.Child("renameTopologyKeys").Key(old)
		v.check(at, key, content.IsLabelKey)
		if _, chained := l.RenameTopologyKeys[key]; chained {
			v.add(field.Invalid(at, key, "a new key may not be renamed in turn: map each old key straight to its final name"))
		}
	}
	return append(v.errs, v.onPods...)
}

// atMost holds a list to the bound that its CRD has.
func (v *validator) atMost(n, limit int, path *field.Path) {
	if n > limit {
		v.add(field.TooMany(path, n, limit))
	}
}

func (v *validator) block(f *v1alpha1.Fields, path *field.Path) {
	v.atMost(len(f.NodeSelector), 64, path.Child("nodeSelector"))
	v.atMost(len(f.Tolerations), 64, path.Child("tolerations"))
	v.atMost(len(f.TopologySpreadConstraints), 32, path.Child("topologySpreadConstraints"))
	before := len(v.errs)
	v.fields(f, path)
	if c := Unsatisfiable(*f); c != nil && len(v.errs) == before {
		v.add(field.Forbidden(path.Child("affinity", "nodeAffinity", requiredKey), c.Describe(func(d Demand) string { return d.Rule })))
	}
}

func (v *validator) rules(r *v1alpha1.Rules, path *field.Path) {
	if r == nil {
		return
	}
	v.block(&r.Fields, path)
	v.atMost(len(r.Architectures), 16, path.Child("architectures"))
	for i, arch := range r.Architectures {
		at := path.Child("architectures").Index(i)
		v.check(at, arch, content.IsLabelValue)
		if arch == "" {
			v.add(field.Required(at, "name an architecture, such as amd64"))
		}
	}
	v.atMost(len(r.Spread), 16, path.Child("spread"))
	for i, s := range r.Spread {
		at := path.Child("spread").Index(i)
		v.check(at.Child("over"), s.Over, isTopology)
		if !s.Required && (s.MaxSkew != nil || s.MinDomains != nil) {
			v.add(field.Forbidden(at, "maxSkew and minDomains need required: true"))
		}
		v.positive(s.MaxSkew, at.Child("maxSkew"))
		v.positive(s.MinDomains, at.Child("minDomains"))
	}
}

// isTopology refuses slips for the short names too: as label keys that no node
// has, they would silently do nothing.
func isTopology(over string) []string {
	meant := strings.TrimSuffix(strings.ToLower(over), "s")
	if meant == "hostname" {
		meant = v1alpha1.OverNode
	}
	switch {
	case over == "":
		return []string{"give node, zone, region or a node label key"}
	case meant != over && (meant == v1alpha1.OverNode || meant == v1alpha1.OverZone || meant == v1alpha1.OverRegion):
		return []string{`did you mean "` + meant + `"?`}
	}
	return content.IsLabelKey(over)
}
