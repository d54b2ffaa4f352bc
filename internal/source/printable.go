package source

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes a user's text one line that a terminal only shows: whatever does not
// print is written as an escape, such as \x1b.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(quoted[1 : len(quoted)-1])
}
