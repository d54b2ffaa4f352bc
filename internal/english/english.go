// Package english puts counts and lists into the words of messages.
package english

import (
	"fmt"
	"strings"
)

// Count returns "1 node" or "3 nodes", for a noun whose plural adds an s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List returns "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Some returns "a, b, c" or, with more items than limit, "a, b and 7 more".
func Some(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit-1], ", "), len(items)-limit+1)
}

// Sentence begins a message with a capital and ends it with a full stop.
func Sentence(message string) string {
	if message == "" {
		return ""
	}
	return strings.ToUpper(message[:1]) + strings.TrimSuffix(message[1:], ".") + "."
}

// Singular returns a phrase that begins with a plural verb, such as "fail the test", as
// it reads for one subject.
func Singular(phrase string) string {
	verb, rest, _ := strings.Cut(phrase, " ")
	switch verb {
	case "are":
		verb = "is"
	case "have":
		verb = "has"
	case "fail", "lack":
		verb += "s"
	}
	return verb + " " + rest
}
