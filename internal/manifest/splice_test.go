package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/internal/source"
)

// A spliceCase gives its placement to every pod that is not named "other".
type spliceCase struct {
	path          string
	archive       *txtar.Archive
	placement     corev1.PodSpec
	before, after string
}

func spliceCases(t testing.TB) []spliceCase {
	t.Helper()
	paths, err := filepath.Glob("testdata/splice/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	cases := make([]spliceCase, len(paths))
	for i, path := range paths {
		a, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		cases[i] = spliceCase{path: path, archive: a, before: string(a.Files[1].Data), after: string(a.Files[2].Data)}
		if err := yaml.UnmarshalStrict(a.Files[0].Data, &cases[i].placement); err != nil {
			t.Fatal(err)
		}
	}
	return cases
}

func spliced(t *testing.T, text string, placement corev1.PodSpec) string {
	t.Helper()
	revisions, err := place(newTestFile(t, text), func(name string, spec *corev1.PodSpec) {
		if name != "other" {
			*spec = placement
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(revisions[0].editedText())
}

func TestSplice(t *testing.T) {
	for _, c := range spliceCases(t) {
		t.Run(filepath.Base(c.path), func(t *testing.T) {
			if os.Getenv("UPDATE_SCRIPTS") != "" {
				c.after = spliced(t, c.before, c.placement)
				c.archive.Files[2].Data = []byte(c.after)
				if err := os.WriteFile(c.path, txtar.Format(c.archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			for name, save := range map[string]func(string) string{
				"as it is":         func(s string) string { return s },
				"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
				"byte-order mark":  func(s string) string { return byteOrderMark + s },
				"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
			} {
				got, want := spliced(t, save(c.before), c.placement), save(c.after)
				// Lines that are removed at the end leave the break before them.
				if name == "no final newline" && got == c.after && strings.Contains(c.path, "remove.") {
					continue
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", name, diff)
				}
			}
			if again := spliced(t, c.after, c.placement); again != c.after {
				t.Errorf("a second pass gave:\n%s", again)
			}
		})
	}
}

func TestSpliceLeavesAnUnendedBlockScalarAlone(t *testing.T) {
	const head, tail = "apiVersion: v1\nkind: Pod\nspec:\n", "  containers:\n  - name: |\n      no line break"
	got := spliced(t, head+tail, corev1.PodSpec{NodeSelector: map[string]string{"a": "b"}})
	if want := head + "  nodeSelector:\n    a: b\n" + tail; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSpliceRefusesWhatWouldChangeTheRest(t *testing.T) {
	const text = "apiVersion: v1\nkind: Pod\nspec:\n  containers: []\n  tolerations:\n  - key: |\n      no line break"
	_, err := place(newTestFile(t, text), func(_ string, spec *corev1.PodSpec) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: "a"})
	})
	if err == nil || !strings.Contains(err.Error(), "end it with a line break") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestSet(t *testing.T) {
	const head = "apiVersion: v1\nkind: Thing\n"
	type change struct {
		path          string
		before, after any
	}
	for name, c := range map[string]struct {
		text    string
		changes []change
		want    string
	}{
		"makes missing mappings": {
			"spec:\n  strategy: {}\n  replicas: 3\n",
			[]change{{"spec strategy rollingUpdate maxUnavailable", nil, intstr.FromInt32(1)}, {"spec strategy rollingUpdate maxSurge", nil, intstr.FromString("25%")}},
			"spec:\n  strategy:\n    rollingUpdate:\n      maxUnavailable: 1\n      maxSurge: 25%\n  replicas: 3\n",
		},
		"swaps one field for another": {
			"spec:\n  minAvailable: 3\n  selector: {}\n",
			[]change{{"spec minAvailable", 3, nil}, {"spec maxUnavailable", nil, 1}},
			"spec:\n  selector: {}\n  maxUnavailable: 1\n",
		},
		"changes a field of an item": {
			"rules:\n- {a: 1}\n- a: 1 # one\n  b: 010\n",
			[]change{{"rules 1 a", 1, 2}},
			"rules:\n- {a: 1}\n- a: 2 # one\n  b: 010\n",
		},
		"removes nothing where nothing is": {"spec:\n", []change{{"spec a b", 1, nil}}, "spec:\n"},
	} {
		t.Run(name, func(t *testing.T) {
			revisions, _, err := Rewrite(newTestFile(t, head+c.text), Any, func(o *Object) (bool, error) {
				for _, change := range c.changes {
					if err := o.Set(source.Path(strings.Fields(change.path)), change.before, change.after); err != nil {
						return false, err
					}
				}
				return true, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(head+c.want, string(revisions[0].editedText())); diff != "" {
				t.Error(diff)
			}
		})
	}
}
