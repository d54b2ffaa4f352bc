package source_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubestow/kubestow/internal/source"
)

func FuzzParsePath(f *testing.F) {
	f.Add("kubernetes.io/os")
	f.Add("")
	f.Add("a[.]]")
	f.Fuzz(func(t *testing.T, key string) {
		text := field.NewPath("spec").Index(2).Child("nodeSelector").Key(key).String()
		got, want := source.ParsePath(text), source.Path{"spec", "2", "nodeSelector", key}
		if key == "" || strings.Contains(key, "]") {
			// Such a key cannot be told from the path around it, and its parent will do.
			got, want = got[:3], want[:3]
		}
		if !slices.Equal(got, want) {
			t.Errorf("ParsePath(%q) = %q, want %q", text, got, want)
		}
	})
}
