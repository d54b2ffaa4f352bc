package manifest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"
)

func TestADiffInStretchesEqualsOneOfTheWhole(t *testing.T) {
	var text []byte
	for i := range 100 {
		text = fmt.Appendf(text, "line %d\n", i)
	}
	for seed := range 300 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		r := Revision{File: &File{text: text[:len(text)-seed%2]}}
		for start := random.IntN(50); start+20 < len(text); start += 20 + random.IntN(100) {
			r.edits = append(r.edits, edit{start: start, end: start + random.IntN(20), text: []byte(strings.Repeat("new\n", random.IntN(3)))})
		}

		got, err := r.hunks()
		if err != nil {
			t.Fatal(err)
		}

		want, err := udiff.ToUnifiedDiff("", "", string(r.text), r.editsByLine(), udiff.DefaultContextLines)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.Hunks, got); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}
