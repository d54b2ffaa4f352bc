package policy

import (
	"fmt"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/placement"
)

// Explain returns lines that give each resulting rule with its origin, and what
// was skipped and why.
func (r *Result) Explain() []string {
	w := r.workload
	lines := []string{fmt.Sprintf("%s in namespace %s%s", w, w.Namespace, cite(w.Locate(nil)))}
	if len(r.hits)+len(r.spared) == 0 {
		lines = append(lines, "  no policy matches")
	} else if !r.Changed() {
		lines = append(lines, "  unchanged")
	}
	lines = append(lines, r.explainRules()...)
	if skipped := r.explainSkipped(); len(skipped) > 0 {
		lines = append(append(lines, "  skipped:"), skipped...)
	}
	return lines
}

func (r *Result) explainRules() (lines []string) {
	var previous, term placement.Rule
	for rule := range r.Rules() {
		text := "    " + rule.String()
		switch isRequirement := rule.At.Field == placement.RequiredNodeAffinity && rule.At.Key != ""; {
		case rule.At.Field != previous.At.Field:
			lines, term = append(lines, "  "+rule.At.Field.String()+":"), rule
		case !isRequirement && rule.At.Field == placement.RequiredNodeAffinity:
			text, term = "    or "+rule.String(), rule
		case isRequirement && rule.From.Layer == term.From.Layer && rule.From.Field == term.From.Field && rule.From.Block == term.From.Block:
			continue
		case isRequirement:
			text = "      of which " + rule.String()
		}
		text += " <- " + r.origin(rule.From)
		if rule.RenamedBy.Layer != nil {
			text += fmt.Sprintf(", renamed from %s by %s%s", rule.RenamedBy.Key, rule.RenamedBy.Layer.Name, cite(r.Position(rule.RenamedBy)))
		}
		lines, previous = append(lines, text), rule
	}
	return lines
}

func (r *Result) explainSkipped() (lines []string) {
	for _, s := range r.Skipped {
		if s.Reason == placement.Replaced && r.Retains(s) {
			continue
		}
		why := s.Why()
		if s.HasCause() {
			why += cite(r.Position(s.By))
		}
		lines = append(lines, "    "+s.Rule()+" <- "+r.origin(s.From), "      "+why)
	}
	for _, h := range r.hits {
		if !h.enforced {
			lines = append(lines, "    all of "+h.policy.String()+cite(h.policy.Position("spec", "mode")), "      it is in Audit mode")
		}
	}
	for _, p := range r.spared {
		lines = append(lines, "    all of "+p.String()+cite(p.Position()), "      "+askForDaemonSet)
	}
	return lines
}

// origin names the writer of a rule, and the line.
func (m Match) origin(o placement.Origin) string { return o.String() + cite(m.Position(o)) }

// cite returns " (file:line)", or "" where there is no file.
func cite(at source.Position) string {
	if at.File == "" {
		return ""
	}
	at.Column = 0
	return " (" + at.String() + ")"
}
