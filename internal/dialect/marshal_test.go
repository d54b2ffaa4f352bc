package dialect_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/dialect"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
)

func FuzzStringsStayStrings(f *testing.F) {
	for _, text := range []string{"", "no", "y", "on", "null", "~", "010", "0x1F", "1e3", "1_000", "1:30", "2001-01-02", "*", "a, b", "<<"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 317 || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return
		}
		var want v1alpha1.PolicySpec
		want.Merge = &v1alpha1.Rules{Architectures: []string{text}, Fields: v1alpha1.Fields{NodeSelector: map[string]string{"k": text, "k" + text: "v"}}}
		written := must(dialect.Marshal(policy.Definition{Name: "p", Spec: want}))
		var got v1alpha1.ClusterPlacementPolicy
		if err := must(manifest.Objects(files(written)))[0].DecodeStrict(&got); err != nil {
			t.Fatalf("%v in\n%s", err, written)
		}
		if diff := cmp.Diff(want, got.Spec); diff != "" {
			t.Errorf("%s\n%s", diff, written)
		}
	})
}
