package dialect_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/dialect"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy/policyfile"
	"github.com/kubestow/kubestow/placement"
)

// A vector is what one of the projects makes of a resource and a stock workload.
type vector struct {
	Name               string
	Resource, Workload json.RawMessage
	Want               v1alpha1.Fields
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

func files(data []byte) []*manifest.File {
	return []*manifest.File{must(manifest.NewFile("input", data))}
}

func TestVectors(t *testing.T) {
	paths := must(filepath.Glob("testdata/*.json"))
	if len(paths) == 0 {
		t.Fatal("no vectors")
	}
	for _, path := range paths {
		for _, v := range decode[[]vector](must(os.ReadFile(path))) {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".json")+"/"+v.Name, func(t *testing.T) {
				kind := decode[metav1.TypeMeta](v.Resource)
				if !dialect.Knows(manifest.Type{APIVersion: kind.APIVersion, Kind: kind.Kind}) {
					v.throughLibrary(t)
					return
				}
				v.expect(t, "directly", v.applying(v.Resource))
				v.expect(t, "through convert", v.applying(convert(v.Resource)))
			})
		}
	}
}

func convert(resource []byte) []byte {
	var documents [][]byte
	for _, d := range must(dialect.Translate(must(manifest.Objects(files(resource)))[0], dialect.Context{})).Policies {
		documents = append(documents, must(dialect.Marshal(d)))
	}
	return bytes.Join(documents, []byte("---\n"))
}

func (v *vector) applying(policies []byte) v1alpha1.Fields {
	w := must(must(manifest.Objects(files(v.Workload)))[0].Workloads("default"))[0]
	return must(must(policyfile.Read(files(policies), nil, "")).Set.Match(w.Workload, nil).Apply()).Fields
}

func (v *vector) expect(t *testing.T, how string, got v1alpha1.Fields) {
	t.Helper()
	plain := func(f v1alpha1.Fields) any { return asSets(decode[any](must(json.Marshal(f)))) }
	if diff := gocmp.Diff(plain(v.Want), plain(got)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", how, diff)
	}
}

// asSets sorts lists and drops what is empty, except an empty selector, which selects all.
func asSets(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			if value[key] = asSets(value[key]); value[key] == nil && key != "labelSelector" {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, string(must(json.Marshal(asSets(item)))))
		}
		if len(items) == 0 {
			return nil
		}
		slices.Sort(items)
		return strings.Join(slices.Compact(items), "\n")
	}
	return value
}

// simpleRule and simpleRules are the overrides that were proposed for the OpenStack operators.
type simpleRule struct {
	SelectorKey, TopologyKey string
	SelectorValues           []string
	Weight                   int32
}

type simpleRules struct{ Required, Preferred *simpleRule }

// parts returns the required rule, which is merged, and the preferred, which replaces.
func (s simpleRules) parts() (merge, replace *corev1.PodAffinity) {
	term := func(r *simpleRule) corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{TopologyKey: r.TopologyKey, LabelSelector: &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: r.SelectorKey, Operator: metav1.LabelSelectorOpIn, Values: r.SelectorValues}},
		}}
	}
	if s.Required != nil {
		merge = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term(s.Required)}}
	}
	if r := s.Preferred; r != nil {
		replace = &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: r.Weight, PodAffinityTerm: term(r)}}}
	}
	return merge, replace
}

// throughLibrary runs the vectors that have no placement resource, as an operator would.
func (v *vector) throughLibrary(t *testing.T) {
	resource := decode[struct {
		Spec                   struct{ NodeSelector map[string]string }
		Affinity, AntiAffinity simpleRules
	}](v.Resource)
	mergeWith, replaceWith := resource.Affinity.parts()
	mergeAgainst, replaceAgainst := resource.AntiAffinity.parts()
	user := v1alpha1.Placement{
		Replace: &v1alpha1.Fields{
			NodeSelector: resource.Spec.NodeSelector,
			Affinity:     &corev1.Affinity{PodAffinity: replaceWith, PodAntiAffinity: (*corev1.PodAntiAffinity)(replaceAgainst)},
		},
		Merge: &v1alpha1.Rules{Fields: v1alpha1.Fields{
			Affinity: &corev1.Affinity{PodAffinity: mergeWith, PodAntiAffinity: (*corev1.PodAntiAffinity)(mergeAgainst)},
		}},
	}
	placed := must(placement.Apply(new(decode[appsv1.Deployment](v.Workload)), user, v1alpha1.Rules{}))

	// Upstream gives an omitted weight as 0, which the API server refuses.
	for i, term := range v.Want.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		v.Want.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[i].Weight = cmp.Or(term.Weight, 100)
	}
	v.expect(t, "through the library", placement.FieldsOf(&placed.Spec.Template.Spec))
}
