package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubestow/kubestow/internal/suggest"
	"github.com/kubestow/kubestow/internal/workload"
)

// IgnoreAnnotation lists, on a workload, its pod template or a budget, the rules
// whose findings are accepted for it.
const IgnoreAnnotation = "kubestow.dev/ignore"

// Named returns the rule of the given name.
func Named(name string) (*Rule, error) {
	names := Names()
	if i := slices.Index(names, name); i >= 0 {
		return Rules[i], nil
	}
	if hint := suggest.Hint(name, names); hint != "" {
		return nil, fmt.Errorf("unknown rule %q%s", name, hint)
	}
	return nil, fmt.Errorf("unknown rule %q; `kubestow rules` lists them", name)
}

// IgnoredBy returns the rule names in a workload's annotations.
func IgnoredBy(w *workload.Workload) []string {
	return splitNames(w.Annotations[IgnoreAnnotation] + "," + w.Template.Annotations[IgnoreAnnotation])
}

func splitNames(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// Ignored reports whether the finding's rule is among those given, or in an
// annotation of the objects it concerns.
func (f *Finding) Ignored(rules []*Rule) bool {
	return slices.Contains(rules, f.Rule) ||
		f.Workload != nil && slices.Contains(IgnoredBy(f.Workload), f.Rule.Name) ||
		f.Budget != nil && slices.Contains(splitNames(f.Budget.Annotations[IgnoreAnnotation]), f.Rule.Name)
}
