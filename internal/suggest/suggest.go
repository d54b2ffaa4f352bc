// Package suggest finds the word that a user probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate that word is most likely a misspelling of, or ""
// if none is close. Case, hyphens and underscores count for nothing, and the
// earlier candidate wins a tie.
func Closest(word string, candidates []string) string {
	word = fold(word)
	// One slip in a short word, and one more for every five letters.
	best, limit := "", min(1+len(word)/5, 3)
	for _, candidate := range candidates {
		folded := fold(candidate)
		if len(word) > len(folded)+limit {
			continue
		}
		distance := levenshtein.ComputeDistance(word, folded)
		if distance == 2 && swapped(word, folded) {
			distance = 1
		}
		if distance <= limit && distance < len(folded) {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the [Closest] candidate, or "".
func Hint(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return `; did you mean "` + closest + `"?`
	}
	return ""
}

func fold(word string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(word), "-", ""), "_", "")
}

// swapped reports whether a is b with two neighbouring letters exchanged.
func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
