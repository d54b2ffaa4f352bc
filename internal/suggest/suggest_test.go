package suggest

import "testing"

func TestClosest(t *testing.T) {
	fields := []string{"name", "names", "kinds", "nodeSelector", "tolerations", "affinity", "over"}
	for word, want := range map[string]string{
		"nodeselector":  "nodeSelector",
		"node_selector": "nodeSelector",
		"toleration":    "tolerations",
		"afinitty":      "affinity",
		"oevr":          "over",
		"Names":         "names",
		"kind":          "kinds",
		"image":         "",
		"x":             "",
		"":              "",
	} {
		if got := Closest(word, fields); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}
