package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestJSONHoldsNothingThatATerminalActsOn(t *testing.T) {
	// Enough of them for the encoder to write many times.
	want := slices.Repeat([]string{"café \x1b[2J \x7f \u009b2J \u202egnp.exe \U000e0041 東京"}, 5000)
	var out strings.Builder
	if err := encode(&out, want); err != nil {
		t.Fatal(err)
	}
	if i := strings.IndexFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }); i >= 0 {
		t.Errorf("not escaped: %.10q", out.String()[i:])
	}
	if !strings.Contains(out.String(), "東京") {
		t.Error("letters were escaped")
	}
	var got []string
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("the text did not read back: %v", err)
	}
}
