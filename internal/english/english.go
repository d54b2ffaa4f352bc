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

// Agree puts a number before a phrase that begins with a plural verb: "3 fail the
// test", but "1 fails the test".
func Agree(n int, phrase string) string {
	if verb, rest, _ := strings.Cut(phrase, " "); n == 1 {
		switch verb {
		case "are":
			phrase = "is " + rest
		case "have":
			phrase = "has " + rest
		case "fail", "lack":
			phrase = verb + "s " + rest
		}
	}
	return fmt.Sprintf("%d %s", n, phrase)
}
