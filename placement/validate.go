package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// Validate checks the placement fields of spec, which is at path, as the API
// server of Kubernetes 1.37 does with its default feature gates.
//
// The server refuses a workload whose template has errors in onWorkload. With
// errors only in onPods it accepts the workload and refuses each of its pods.
// podLabels should include those that the workload's controller adds.
func Validate(spec *corev1.PodSpec, podLabels map[string]string, path *field.Path) (onWorkload, onPods field.ErrorList) {
	v := validator{podHas: pod(podLabels).has}
	v.fields(new(FieldsOf(spec)), path)
	return v.errs, v.onPods
}

// A validator mirrors pkg/apis/core/validation. Where that reports an error at
// a path that does not exist, it names the field at fault instead.
type validator struct {
	errs, onPods field.ErrorList
	podHas       func(key string) bool
	// fills says that spread constraints and anti-affinity terms with no selector will get one.
	fills bool
}

func (v *validator) add(errs ...*field.Error) { v.errs = append(v.errs, errs...) }

func (v *validator) check(path *field.Path, value string, problems func(string) []string) {
	for _, message := range problems(value) {
		v.add(field.Invalid(path, value, message))
	}
}

func oneOf[T ~string](v *validator, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		v.add(field.NotSupported(path, value, allowed))
	}
}

func (v *validator) fields(f *v1alpha1.Fields, path *field.Path) {
	for _, key := range slices.Sorted(maps.Keys(f.NodeSelector)) {
		at := path.Child("nodeSelector").Key(key)
		v.check(at, key, content.IsLabelKey)
		v.check(at, f.NodeSelector[key], content.IsLabelValue)
	}
	for i := range f.Tolerations {
		v.toleration(&f.Tolerations[i], path.Child("tolerations").Index(i))
	}
	if a := f.Affinity; a != nil {
		at := path.Child("affinity")
		v.nodeAffinity(a.NodeAffinity, at.Child("nodeAffinity"))
		v.podAffinity(a.PodAffinity, false, at.Child("podAffinity"))
		v.podAffinity((*corev1.PodAffinity)(a.PodAntiAffinity), v.fills, at.Child("podAntiAffinity"))
	}
	for i := range f.TopologySpreadConstraints {
		v.constraint(&f.TopologySpreadConstraints[i], f.TopologySpreadConstraints[:i], path.Child("topologySpreadConstraints").Index(i))
	}
}

func (v *validator) toleration(t *corev1.Toleration, path *field.Path) {
	if t.Key != "" {
		v.check(path.Child("key"), t.Key, content.IsLabelKey)
	} else if t.Operator != corev1.TolerationOpExists {
		v.add(field.Invalid(path.Child("operator"), t.Operator, "a toleration with no key needs operator: Exists"))
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		v.add(field.Invalid(path.Child("effect"), t.Effect, "tolerationSeconds needs effect: NoExecute"))
	}
	switch t.Operator {
	case corev1.TolerationOpEqual, "":
		v.check(path.Child("value"), t.Value, content.IsLabelValue)
	case corev1.TolerationOpExists:
		if t.Value != "" {
			v.add(field.Invalid(path.Child("value"), t.Value, "a toleration with operator: Exists takes no value"))
		}
	default:
		oneOf(v, path.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		oneOf(v, path.Child("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
}

func (v *validator) weight(weight int32, path *field.Path) {
	if weight < 1 || weight > 100 {
		v.add(field.Invalid(path.Child("weight"), weight, "must be in the range 1-100"))
	}
}

func (v *validator) positive(n *int32, path *field.Path) {
	if n != nil && *n < 1 {
		v.add(field.Invalid(path, *n, "must be greater than zero"))
	}
}

func (v *validator) nodeAffinity(n *corev1.NodeAffinity, path *field.Path) {
	if n == nil {
		return
	}
	if s := n.RequiredDuringSchedulingIgnoredDuringExecution; s != nil {
		at := path.Child(requiredKey, "nodeSelectorTerms")
		if len(s.NodeSelectorTerms) == 0 {
			v.add(field.Required(at, "must have at least one node selector term"))
		}
		for i := range s.NodeSelectorTerms {
			v.nodeTerm(&s.NodeSelectorTerms[i], true, at.Index(i))
		}
	}
	for i, t := range n.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredKey).Index(i)
		v.weight(t.Weight, at)
		v.nodeTerm(&t.Preference, false, at.Child("preference"))
	}
}

func (v *validator) nodeTerm(t *corev1.NodeSelectorTerm, required bool, path *field.Path) {
	for i, r := range t.MatchExpressions {
		at := path.Child("matchExpressions").Index(i)
		v.nodeOperator(&r, at)
		v.check(at.Child("key"), r.Key, content.IsLabelKey)
		for j, value := range r.Values {
			if required {
				v.check(at.Child("values").Index(j), value, content.IsLabelValue)
			}
		}
	}
	for i, r := range t.MatchFields {
		at := path.Child("matchFields").Index(i)
		oneOf(v, at.Child("key"), r.Key, metav1.ObjectNameField)
		oneOf(v, at.Child("operator"), r.Operator, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
		if len(r.Values) != 1 {
			v.add(field.Required(at.Child("values"), "a requirement on a field takes exactly one value"))
		}
		for j, value := range r.Values {
			v.check(at.Child("values").Index(j), value, content.IsDNS1123Subdomain)
		}
	}
}

func (v *validator) nodeOperator(r *corev1.NodeSelectorRequirement, path *field.Path) {
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		if len(r.Values) == 0 {
			v.add(field.Required(path.Child("values"), "In and NotIn need at least one value"))
		}
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		if len(r.Values) > 0 {
			v.add(field.Forbidden(path.Child("values"), "Exists and DoesNotExist take no values"))
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		if len(r.Values) != 1 {
			v.add(field.Required(path.Child("values"), "Gt and Lt take exactly one value"))
		}
	default:
		v.add(field.NotSupported(path.Child("operator"), r.Operator, []string{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}))
	}
}

func (v *validator) podAffinity(a *corev1.PodAffinity, filled bool, path *field.Path) {
	if a == nil {
		return
	}
	for i := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		v.podTerm(&a.RequiredDuringSchedulingIgnoredDuringExecution[i], filled, path.Child(requiredKey).Index(i))
	}
	for i, t := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredKey).Index(i)
		v.weight(t.Weight, at)
		v.podTerm(&t.PodAffinityTerm, filled, at.Child("podAffinityTerm"))
	}
}

func (v *validator) podTerm(t *corev1.PodAffinityTerm, filled bool, path *field.Path) {
	v.podSelector(selectorOfTerm(t), filled, path)
	v.labelSelector(t.NamespaceSelector, path.Child("namespaceSelector"))
	for i, name := range t.Namespaces {
		v.check(path.Child("namespaces").Index(i), name, content.IsDNS1123Label)
	}
	if t.TopologyKey == "" {
		v.add(field.Required(path.Child("topologyKey"), "can not be empty"))
	} else {
		v.check(path.Child("topologyKey"), t.TopologyKey, content.IsLabelKey)
	}
}

func (v *validator) labelSelector(s *metav1.LabelSelector, path *field.Path) {
	errs := metavalidation.ValidateLabelSelector(s, metavalidation.LabelSelectorValidationOptions{}, path)
	// They come in the order of a map.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	v.add(errs...)
}

func (v *validator) podSelector(s podSelector, filled bool, path *field.Path) {
	v.labelSelector(s.selector, path.Child("labelSelector"))
	if s.selector == nil && filled {
		s.selector = &metav1.LabelSelector{}
	}
	v.labelKeys(s.match, s.selector, path.Child("matchLabelKeys"))
	v.labelKeys(s.mismatch, s.selector, path.Child("mismatchLabelKeys"))
	if s.selector == nil {
		return
	}
	// For a pod, the server writes each key that it carries into the selector,
	// and then refuses a key that the selector names twice.
	const both = "exists in both matchLabelKeys and labelSelector"
	for i, key := range s.match {
		at := path.Child("matchLabelKeys").Index(i)
		switch n := timesNamed(s.selector, key); {
		case slices.Contains(s.mismatch, key):
			v.add(field.Invalid(at, key, "exists in both matchLabelKeys and mismatchLabelKeys"))
		case n > 1:
			v.add(field.Invalid(at, key, both))
		case n == 1 && v.podHas(key):
			v.onPods = append(v.onPods, field.Invalid(at, key, both))
		case slices.Contains(s.match[:i], key) && v.podHas(key):
			v.onPods = append(v.onPods, field.Duplicate(at, key))
		}
	}
}

func (v *validator) labelKeys(keys []string, selector *metav1.LabelSelector, path *field.Path) {
	if len(keys) > 0 && selector == nil {
		v.add(field.Forbidden(path, "must not be specified when labelSelector is not set"))
		return
	}
	for i, key := range keys {
		v.check(path.Index(i), key, content.IsLabelKey)
	}
}

func (v *validator) constraint(c *corev1.TopologySpreadConstraint, earlier []corev1.TopologySpreadConstraint, path *field.Path) {
	v.positive(&c.MaxSkew, path.Child("maxSkew"))
	if c.TopologyKey == "" {
		v.add(field.Required(path.Child("topologyKey"), "can not be empty"))
	}
	oneOf(v, path.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	if slices.ContainsFunc(earlier, func(e corev1.TopologySpreadConstraint) bool {
		return e.TopologyKey == c.TopologyKey && e.WhenUnsatisfiable == c.WhenUnsatisfiable
	}) {
		v.add(field.Duplicate(path, fmt.Sprintf("{%s, %s}", c.TopologyKey, c.WhenUnsatisfiable)))
	}
	v.positive(c.MinDomains, path.Child("minDomains"))
	if c.MinDomains != nil && c.WhenUnsatisfiable != corev1.DoNotSchedule {
		v.add(field.Invalid(path.Child("minDomains"), *c.MinDomains, "minDomains needs whenUnsatisfiable: DoNotSchedule"))
	}
	v.inclusionPolicy(c.NodeAffinityPolicy, path.Child("nodeAffinityPolicy"))
	v.inclusionPolicy(c.NodeTaintsPolicy, path.Child("nodeTaintsPolicy"))
	v.podSelector(selectorOfConstraint(c), v.fills, path)
}

func (v *validator) inclusionPolicy(p *corev1.NodeInclusionPolicy, path *field.Path) {
	if p != nil {
		oneOf(v, path, *p, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
	}
}
