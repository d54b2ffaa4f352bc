package source

import "testing"

func TestPrintableEscapesOnlyWhatDoesNotPrint(t *testing.T) {
	for text, want := range map[string]string{
		`é "a\n"`:             `é "a\n"`,
		"\"a\\\"\x1b[2J\n":    `"a\"\x1b[2J\n`,
		"\u009b\u202e \x9b é": `\u009b\u202e \x9b é`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %s, want %s", text, got, want)
		}
	}
}
