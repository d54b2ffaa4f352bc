package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kubectlyaml "sigs.k8s.io/yaml"
)

func addSeeds(f *testing.F, add func(text string)) {
	for _, c := range spliceCases(f) {
		add(c.before)
		add(c.after)
		add(strings.ReplaceAll(c.after, "\n", "\r\n"))
	}
}

// FuzzSplit holds the cutting of files to the library's reading of them whole.
func FuzzSplit(f *testing.F) {
	addSeeds(f, func(text string) { f.Add(text + "---\n" + text) })
	for seed := range uint64(50) {
		f.Add(writeAtRandom(seed))
	}
	f.Add("# c\n--- # c\napiVersion: v1\nkind: A\n...\n---\napiVersion: v1\nitems:\n  - kind: B\n    apiVersion: v1\n    a: \"x\n  - y\"\n  -\n    kind: C\n    apiVersion: v1\nkind: List\n")
	f.Fuzz(func(t *testing.T, text string) {
		files := newTestFile(t, text)
		got, err := Objects(files)
		want, ok := objectsWithoutCutting(files[0])
		if !ok {
			return
		}
		if err != nil {
			t.Fatalf("refused what the library reads: %v", err)
		}
		if len(got) != len(want) {
			t.Fatalf("found %d objects, want %d", len(got), len(want))
		}
		for i, o := range got {
			if o.Type != want[i].Type || !equal(o.node, want[i].node) {
				t.Errorf("object %d is %s, want %s", i, appendJSON(nil, o.node), appendJSON(nil, want[i].node))
			}
			if o.Position() != want[i].Position() {
				t.Errorf("object %d is at %v, want %v", i, o.Position(), want[i].Position())
			}
			if skimmed, ok := skim(o.tree.text()); ok && o.tree.list == nil && skimmed != typeOf(o.tree.root) {
				t.Errorf("object %d was skimmed as %v", i, skimmed)
			}
		}
	})
}

// objectsWithoutCutting fails for text that is no manifest, and for what kubectl too
// reads otherwise than the library: odd line breaks, directives, marks within the
// text, and aliases that reach into another document.
func objectsWithoutCutting(f *File) ([]*Object, bool) {
	if hasOddBreak(f.text) || bytes.Contains(f.text, []byte(byteOrderMark)) || bytes.HasPrefix(f.text, []byte("%")) || bytes.Contains(f.text, []byte("\n%")) {
		return nil, false
	}
	var objects []*Object
	decoder := yaml.NewDecoder(bytes.NewReader(f.text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); err != nil {
			return objects, errors.Is(err, io.EOF)
		}
		finder := objectFinder{tree: &tree{chunk: chunk{file: f, end: len(f.text), line: 1, column: 1}, root: doc.Content[0]}, want: Any}
		if finder.checkShape() != nil || reachesAbove(finder.root, finder.root.Line) || finder.add(finder.root, nil, Type{}) != nil {
			return nil, false
		}
		objects = append(objects, finder.objects...)
	}
}

func reachesAbove(n *yaml.Node, line int) bool {
	return n.Alias != nil && n.Alias.Line < line || slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return reachesAbove(child, line) })
}

// FuzzSplice changes the placement of some pods at random. The output must give those
// typed values, and kubectl's own YAML library must find all the rest unchanged.
func FuzzSplice(f *testing.F) {
	addSeeds(f, func(text string) {
		for seed := range uint64(3) {
			f.Add(text, seed)
		}
	})
	for seed := range uint64(50) {
		f.Add(writeAtRandom(seed), seed)
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		if err := checkSplice(t, text, seed); errors.Is(err, errRefused) && !mayBeRefused(text) {
			t.Fatal(err)
		}
	})
}

// valuelessPair finds the "a:" of [a: , b], which the library misplaces.
var valuelessPair = regexp.MustCompile(`:\s*[,\]]`)

// mayBeRefused reports whether text may have syntax that nobody uses.
func mayBeRefused(text string) bool {
	return strings.ContainsAny(text, "!?&|>"+byteOrderMark) || hasOddBreak([]byte(text)) || valuelessPair.MatchString(text)
}

// FuzzSpliceStyles is FuzzSplice for valid files in every mixture of styles, which
// changing bytes seldom reaches. None may be refused.
func FuzzSpliceStyles(f *testing.F) {
	for seed := range uint64(500) {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, style, seed uint64) {
		text := writeAtRandom(style)
		if err := checkSplice(t, text, seed); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
	})
}

var errRefused = errors.New("refused")

// checkSplice returns an error for text that is not read or not changed.
func checkSplice(t *testing.T, text string, seed uint64) error {
	t.Helper()
	files := newTestFile(t, text)
	before, err := readWorkloads(files)
	if err != nil {
		return err
	}
	change := func(name string, spec *corev1.PodSpec) {
		changeAtRandom(rand.New(rand.NewPCG(seed, uint64(len(name)))), spec)
	}
	revisions, err := place(files, change)
	if err != nil {
		return errors.Join(errRefused, err)
	}
	output := revisions[0].editedText()
	outputs := newTestFile(t, string(output))
	after, err := readWorkloads(outputs)
	if err != nil || len(after) != len(before) {
		t.Fatalf("read %d of %d workloads back: %v\n%s", len(after), len(before), err, output)
	}
	for i, w := range before {
		want, got := w.Template.Spec.DeepCopy(), after[i].Template.Spec.DeepCopy()
		if change(w.Name, want); want.Affinity == nil && reflect.DeepEqual(got.Affinity, &corev1.Affinity{}) {
			got.Affinity = nil
		}
		if !equality.Semantic.DeepEqual(got, want) {
			t.Fatalf("%v has\n%v\nwant\n%v\n%s", w, got, want, output)
		}
	}
	if want, ok := withoutPlacement(files[0]); ok {
		if got, _ := withoutPlacement(outputs[0]); !reflect.DeepEqual(got, want) {
			t.Fatalf("the rest changed to\n%v\nfrom\n%v\n%s", got, want, output)
		}
	}
	return nil
}

func withoutPlacement(f *File) (docs []any, ok bool) {
	for doc := range f.documents() {
		values := jsonValues(doc.text())
		if values == nil {
			text, err := kubectlyaml.YAMLToJSON(doc.text())
			if err != nil {
				return nil, false
			}
			values = [][]byte{text}
		}
		for _, text := range values {
			var value any
			if json.Unmarshal(text, &value) != nil {
				return nil, false
			}
			dropPlacement(value)
			docs = append(docs, value)
		}
	}
	return docs, true
}

func dropPlacement(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropPlacement(item)
		}
	case map[string]any:
		for key, child := range value {
			dropPlacement(child)
			if fields, ok := child.(map[string]any); isPlacementField(key) || key == "spec" && (child == nil || ok && len(fields) == 0) {
				delete(value, key)
			}
		}
	}
}

func changeAtRandom(r *rand.Rand, spec *corev1.PodSpec) {
	words := []string{"a", "c", "os", "no", "010", "", "x: y", "é\n\u2028#", "it's", "<<"}
	word := func() string { return words[r.IntN(len(words))] }
	for range r.IntN(5) {
		at := r.IntN(len(spec.Tolerations) + 1)
		switch exists := at < len(spec.Tolerations); r.IntN(11) {
		case 0, 1:
			if spec.NodeSelector == nil {
				spec.NodeSelector = map[string]string{}
			}
			spec.NodeSelector[word()] = word()
		case 2:
			delete(spec.NodeSelector, word())
		case 3:
			spec.NodeSelector = nil
		case 4, 5:
			spec.Tolerations = slices.Insert(spec.Tolerations, at, corev1.Toleration{Key: word(), Value: word()})
		case 6:
			if exists {
				spec.Tolerations = slices.Delete(spec.Tolerations, at, at+1)
			}
		case 7:
			if exists {
				spec.Tolerations[at].Value = word()
			}
		case 8:
			slices.Reverse(spec.Tolerations)
		case 9:
			spec.Affinity = nil
		case 10:
			spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: word(), Namespaces: []string{word(), word()}}},
			}}
		}
	}
}
