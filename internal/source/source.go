// Package source names places in the files that users wrote.
package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Position is a place in a file. Line and Column count from 1 and are 0 where
// unknown; File is empty for an object that came from a live cluster.
type Position struct {
	File         string
	Line, Column int
}

// String returns as much of "file:line:column" as is known.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Path leads from an object's root to one of its fields. Each element is a
// mapping key or a list index in decimal.
type Path []string

// Key returns p extended by mapping keys. It never shares memory with p.
func (p Path) Key(keys ...string) Path { return slices.Concat(p, keys) }

// Index returns p extended by a list index.
func (p Path) Index(i int) Path { return p.Key(strconv.Itoa(i)) }

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// String writes p as Kubernetes does, such as "spec.tolerations[0].key".
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		if _, err := strconv.Atoi(step); err == nil || strings.ContainsAny(step, "./") {
			b.WriteString("[" + step + "]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(step)
	}
	return b.String()
}

// A Locator finds where the fields of one object were written.
type Locator interface {
	// Locate returns the position of the field at path or, if the field is
	// absent, that of its nearest ancestor.
	Locate(path Path) Position
}

// Locate is l.Locate, except that an object with no Locator has no positions.
func Locate(l Locator, path Path) Position {
	if l == nil {
		return Position{}
	}
	return l.Locate(path)
}

// An Error is bad input at a known place. Its text is [Printable].
type Error struct {
	At  Position
	Err error
}

// Errorf returns an Error at the given position, formatted as by [fmt.Errorf].
func Errorf(at Position, format string, args ...any) error {
	return &Error{At: at, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.At.File == "" {
		return Printable(e.Err.Error())
	}
	return Printable(e.At.String() + ": " + e.Err.Error())
}

func (e *Error) Unwrap() error { return e.Err }
