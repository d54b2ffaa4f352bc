package policy

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// An InvalidError lists what is wrong with a policy: all that its CRD refuses,
// and what a CRD cannot afford to check.
type InvalidError struct {
	Policy *Definition
	Errs   field.ErrorList
}

// Error gives one line for each fault, with its position if the policy came from a file.
func (e *InvalidError) Error() string {
	lines := make([]string, len(e.Errs))
	for i, err := range e.Errs {
		at := e.Policy.Position(source.ParsePath(err.Field)...)
		text := err.Error()
		if e.Policy.TranslatedFrom != "" {
			// The path is one in the translation, which the user has not seen.
			text = err.Field[strings.LastIndexByte(err.Field, '.')+1:] + ": " + err.ErrorBody()
		}
		lines[i] = source.Errorf(at, "%s: %s", e.Policy, text).Error()
	}
	return strings.Join(lines, "\n")
}

// The limits are the CRD's.
func (p *Policy) validate() field.ErrorList {
	spec, at := &p.Spec, field.NewPath("spec")
	errs := check(field.NewPath("metadata", "name"), p.Name, content.IsDNS1123Subdomain)
	if p.Name == "" {
		errs = field.ErrorList{field.Required(field.NewPath("metadata", "name"), "a policy needs a name")}
	}
	errs = slices.Concat(errs,
		oneOf(at.Child("mode"), spec.Mode, v1alpha1.Enforce, v1alpha1.Audit),
		oneOf(at.Child("missingSelectors"), spec.MissingSelectors, v1alpha1.FillSelectors, v1alpha1.KeepSelectors),
		p.validateMatch(at.Child("match")),
		p.top.Validate(at),
		atMost(at.Child("renameTopologyKeys"), len(spec.RenameTopologyKeys), 32),
		checkEach(at.Child("siblingLabelKeys"), spec.SiblingLabelKeys, 16, content.IsLabelKey),
		atMost(at.Child("workloads"), len(spec.Workloads), 256))
	for i, e := range spec.Workloads {
		at := at.Child("workloads").Index(i)
		errs = append(errs, check(at.Child("name"), e.Name, isNameGlob)...)
		if e.Kind != "" {
			errs = append(errs, check(at.Child("kind"), e.Kind, isKind)...)
		}
		errs = append(errs, p.entries[i].Validate(at)...)
	}
	return errs
}

func (p *Policy) validateMatch(at *field.Path) field.ErrorList {
	m := &p.match
	errs := slices.Concat(
		checkEach(at.Child("namespaces"), m.Namespaces, 256, isNamespace),
		checkEach(at.Child("kinds"), m.Kinds, 32, isKind),
		checkEach(at.Child("names"), m.Names, 256, isNameGlob),
		checkSelector(at.Child("namespaceSelector"), m.NamespaceSelector),
		checkSelector(at.Child("podSelector"), m.PodSelector),
		checkSelector(at.Child("workloadSelector"), m.WorkloadSelector))
	const ownOnly = "a PlacementPolicy applies to its own namespace only: use a ClusterPlacementPolicy for namespaces or namespaceSelector"
	if p.Namespaced() && m.Namespaces != nil {
		errs = append(errs, field.Forbidden(at.Child("namespaces"), ownOnly))
	}
	if p.Namespaced() && m.NamespaceSelector != nil {
		errs = append(errs, field.Forbidden(at.Child("namespaceSelector"), ownOnly))
	}
	return errs
}

func check(at *field.Path, value string, problems func(string) []string) (errs field.ErrorList) {
	for _, message := range problems(value) {
		errs = append(errs, field.Invalid(at, value, message))
	}
	return errs
}

func checkEach[T ~string](at *field.Path, values []T, limit int, problems func(string) []string) field.ErrorList {
	errs := atMost(at, len(values), limit)
	for i, value := range values {
		errs = append(errs, check(at.Index(i), string(value), problems)...)
	}
	return errs
}

func checkSelector(at *field.Path, s *metav1.LabelSelector) field.ErrorList {
	return metavalidation.ValidateLabelSelector(s, metavalidation.LabelSelectorValidationOptions{}, at)
}

func atMost(at *field.Path, n, limit int) field.ErrorList {
	if n <= limit {
		return nil
	}
	return field.ErrorList{field.TooMany(at, n, limit)}
}

func oneOf[T ~string](at *field.Path, value T, allowed ...T) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(at, value, allowed)}
}

func isNamespace(name string) []string {
	if isGlob(name) {
		return []string{"namespaces are exact names: leave the list out for all, or use namespaceSelector"}
	}
	return content.IsDNS1123Label(name)
}

func isKind(kind string) []string {
	other := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if kind == "" || len(kind) > 63 || kind[0] < 'A' || kind[0] > 'Z' || strings.ContainsFunc(kind, other) {
		return []string{"must be a kind as manifests write it, such as Deployment"}
	}
	// Any other may be a custom resource's, but these would silently match nothing.
	for _, meant := range workload.BuiltInKinds {
		if kind != meant && strings.EqualFold(strings.TrimSuffix(kind, "s"), meant) {
			return []string{`did you mean "` + meant + `"?`}
		}
	}
	return nil
}

func isNameGlob(pattern string) []string {
	_, err := path.Match(pattern, "")
	if err != nil || pattern == "" || len(pattern) > 253 || strings.ContainsFunc(pattern, unicode.IsControl) {
		return []string{`must be a workload's name, or a glob such as "web-*"`}
	}
	return nil
}
