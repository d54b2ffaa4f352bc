package proof

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

var (
	firstSeed = flag.Int("seed", 1, "the first seed")
	clusters  = flag.Int("clusters", 600, "how many random clusters TestPlugins draws")
	scenarios = flag.Int("scenarios", 30, "how many random scenarios TestScenarios plays")
	traces    = flag.Int("traces", 20, "how many hangs of random scenarios TestTraces replays")
)

// dice make the same choices for the same seed.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }

func pick[T any](d dice, among ...T) T { return among[d.IntN(len(among))] }

// some returns between least and most of the choices, none twice.
func some[T any](d dice, least, most int, among ...T) []T {
	var chosen []T
	for _, i := range d.Perm(len(among))[:min(d.between(least, most), len(among))] {
		chosen = append(chosen, among[i])
	}
	return chosen
}

// several returns between least and most results of draw.
func several[T any](d dice, least, most int, draw func() T) []T {
	var drawn []T
	for range d.between(least, most) {
		drawn = append(drawn, draw())
	}
	return drawn
}

// maybe returns a pointer to value, or nil.
func maybe[T any](d dice, percent int, value T) *T {
	if d.chance(percent) {
		return &value
	}
	return nil
}

// toYAML returns a stream of the objects.
func toYAML[T runtime.Object](objects ...T) string {
	var stream strings.Builder
	for _, o := range objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(o)
		if err != nil {
			panic(err)
		}
		o.GetObjectKind().SetGroupVersionKind(kinds[0])
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
		if err != nil {
			panic(err)
		}
		unstructured.RemoveNestedField(fields, "status", "nodeInfo")
		unstructured.RemoveNestedField(fields, "status", "daemonEndpoints")
		text, err := yaml.Marshal(fields)
		if err != nil {
			panic(err)
		}
		fmt.Fprintf(&stream, "---\n%s", text)
	}
	return stream.String()
}

// A tally counts what the random input has reached.
type tally map[string]int

func (c tally) log(t *testing.T) {
	t.Helper()
	var lines strings.Builder
	for _, what := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&lines, "\n%8d  %s", c[what], what)
	}
	t.Log(lines.String())
}

// require fails a run of at least the default length that missed any of the given things.
func (c tally) require(t *testing.T, lengthFlag string, things ...string) {
	t.Helper()
	var length, usual int
	f := flag.Lookup(lengthFlag)
	_, err := fmt.Sscan(f.Value.String()+" "+f.DefValue, &length, &usual)
	must(t, err)
	for _, what := range things {
		if c[what] == 0 && length >= usual {
			t.Errorf("the random input never reached: %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
