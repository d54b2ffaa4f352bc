package policy

import (
	"fmt"
	"slices"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// A Result is a workload with its policies applied.
type Result struct {
	*placement.Result
	Match
	// Workload has the new placement. Its Source finds each placement field
	// where it was written, be that in a policy or in the workload.
	Workload *workload.Workload
}

// Changers returns the policies that have a share in the changes, in the order of [Match.Policies].
func (r *Result) Changers() []*Policy {
	if !r.Changed() {
		return nil
	}
	var policies []*Policy
	for _, l := range r.ChangedBy() {
		policies = append(policies, r.set.owners[l])
	}
	slices.SortFunc(policies, overrideOrder)
	return slices.Compact(policies)
}

// Locate implements [source.Locator] for the workload with its new placement.
func (r *Result) Locate(path source.Path) source.Position {
	spec := r.workload.PodSpecPath()
	if !path.HasPrefix(spec) || len(path) == len(spec) {
		return r.workload.Locate(path)
	}
	rest := path[len(spec):]

	// A path lies within a rule, or leads to something that holds rules.
	var within, first *placement.Rule
	holdsOwn := false
	for rule := range r.Rules() {
		switch at := source.Path(rule.At.Path()); {
		case rest.HasPrefix(at):
			within = &rule // A requirement follows its term, and is the closer.
		case at.HasPrefix(rest):
			holdsOwn = holdsOwn || rule.From.Layer == nil
			if first == nil {
				first = &rule
			}
		}
	}
	switch {
	case within != nil && within.RenamedBy.Layer != nil && rest[len(rest)-1] == "topologyKey":
		return r.Position(within.RenamedBy)
	case within != nil:
		return r.Position(within.From, rest[len(within.At.Path()):]...)
	case first != nil && !holdsOwn:
		return r.Position(first.From)
	}
	return r.workload.Locate(path)
}

// A Notice is one line for the user about something that was not done as they may expect.
type Notice struct {
	At   source.Position
	Text string
}

// String returns "file:line:column: warning: text".
func (n Notice) String() string { return source.Errorf(n.At, "warning: %s", n.Text).Error() }

// NullEntry is the notice for a map's entry that is null, and so counts as absent.
func NullEntry(in source.Locator, path source.Path) Notice {
	return Notice{in.Locate(path), fmt.Sprintf(`%s is null, so it is left out; for an empty value write ""`, path)}
}

// Warnings returns what the user should hear without asking for an explanation:
// rules that were left out or weakened, and stock rules that another project's
// resource drops.
func (r *Result) Warnings() []Notice {
	var notices []Notice
	for _, s := range r.Skipped {
		switch {
		case s.Reason == placement.Softened:
			notices = append(notices, Notice{r.Position(s.By), fmt.Sprintf("%s: %s", r.workload, s)})
		case s.Warning():
			notices = append(notices, Notice{r.Position(s.From), fmt.Sprintf("%s: %s", r.workload, s)})
		case s.Reason == placement.Replaced && s.From.Layer == nil && !r.Retains(s):
			if p := r.PolicyOf(s.By); p.TranslatedFrom != "" {
				notices = append(notices, Notice{r.Position(s.By), fmt.Sprintf("%s: %s drops the stock rule %s", r.workload, p, s.Rule())})
			}
		}
	}
	return notices
}

// Retains reports whether the result has the skipped rule after all, from another origin.
func (r *Result) Retains(s placement.Skip) bool {
	text := s.Rule()
	for rule := range r.Rules() {
		if rule.At.Field == s.From.Field && rule.At.Field.String()+" "+rule.String() == text {
			return true
		}
	}
	return false
}
