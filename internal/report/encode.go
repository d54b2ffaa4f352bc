package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// encode streams, where encoding/json would hold a large report in memory twice over.
func encode(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(escaper{w}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value)
}

// An escaper escapes what JSON allows in a string but a terminal would act on, such as C1
// and bidirectional controls. The encoder writes whole tokens, so no character is split.
type escaper struct{ io.Writer }

func (e escaper) Write(text []byte) (int, error) {
	if !slices.ContainsFunc(text, func(b byte) bool { return b > '~' }) {
		return e.Writer.Write(text)
	}
	hidden := func(r rune) bool { return r > '~' && !unicode.IsPrint(r) }
	var escaped []byte
	rest := text
	for i := bytes.IndexFunc(rest, hidden); i >= 0; i = bytes.IndexFunc(rest, hidden) {
		r, size := utf8.DecodeRune(rest[i:])
		escaped, rest = append(escaped, rest[:i]...), rest[i+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if escaped != nil {
		rest = append(escaped, rest...)
	}
	if _, err := e.Writer.Write(rest); err != nil {
		return 0, err
	}
	return len(text), nil
}
