package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/source"
)

const (
	// maxSentences is the longest trace that is printed whole.
	maxSentences = 14
	// maxRows is the most workloads for which the table also shows the healthy ones.
	maxRows = 20
)

// WriteText writes the report for people: each finding as a compiler would, then
// a table of verdicts. It uses colour only if standard output is a terminal.
func WriteText(w io.Writer, r *Report) error {
	p := printer{bufio.NewWriter(w)}
	for i := range r.Findings {
		p.finding(&r.Findings[i])
	}
	p.table(r)
	for _, notice := range r.Notices {
		p.line(source.Printable(notice))
	}
	p.line(source.Printable(r.Basis()))
	p.line(paint(r.Tally(), color.Bold))
	return p.Flush()
}

// WriteFindings writes findings as [WriteText] does, but without their traces.
func WriteFindings(w io.Writer, findings []Finding) error {
	p := printer{bufio.NewWriter(w)}
	for _, f := range findings {
		f.Result = nil
		p.finding(&f)
	}
	return p.Flush()
}

// A printer's first write error is kept for Flush.
type printer struct{ *bufio.Writer }

func (p printer) line(parts ...string) {
	fmt.Fprintln(p, strings.Join(parts, ""))
}

func paint(text string, style ...color.Attribute) string {
	if color.NoColor {
		return text
	}
	return color.New(style...).Sprint(text)
}

var severityColors = []color.Attribute{lint.Note: color.FgCyan, lint.Warning: color.FgYellow, lint.Error: color.FgRed}

func (p printer) finding(f *Finding) {
	p.line(paint(source.Printable(f.Where())+":", color.Bold), " ", paint(f.Severity.String()+":", color.Bold, severityColors[f.Severity]),
		" ", paint(source.Printable(f.Headline()), color.Bold), " [", f.Rule.Name, "]")
	p.line("  ", source.Printable(f.Detail))
	if f.Severity > lint.Note {
		p.trace(f.Steps())
	}
	if len(f.Also) > 0 {
		p.line("  The same cause shows in ", english.List(convert(f.Also, func(n scenario.Name) string { return string(n) })), ".")
	}
	if f.Fix == nil {
		p.line("  ", paint("help:", color.FgGreen), " ", source.Printable(f.Help))
	} else {
		p.line("  ", paint("fix:", color.FgGreen), " ", source.Printable(f.Fix.String()))
		if f.Fix.TradeOff != "" {
			p.line("  ", paint("but:", color.Faint), " ", source.Printable(f.Fix.TradeOff))
		}
	}
	p.line()
}

func (p printer) trace(sentences []Sentence) {
	const head = 4
	for i, s := range sentences {
		switch skipped := len(sentences) - maxSentences + 1; {
		case skipped < 2 || i < head || i >= head+skipped:
			p.line("    ", strconv.Itoa(i+1), ". ", source.Printable(s.Text))
		case i == head:
			p.line("    ", paint(fmt.Sprintf("... %d more steps; -o html shows them all", skipped), color.Faint))
		}
	}
}

var verdictColors = map[string]color.Attribute{
	string(scenario.Completes): color.FgGreen,
	string(scenario.MayStick):  color.FgRed,
	string(scenario.Stuck):     color.FgRed,
	string(scenario.Unknown):   color.FgYellow,
}

func (p printer) table(r *Report) {
	shown := r.Outcomes
	if len(shown) > maxRows {
		shown = slices.DeleteFunc(slices.Clone(shown), func(o scenario.Outcome) bool {
			return !slices.ContainsFunc(o.Results, func(r scenario.Result) bool { return r.Verdict != scenario.Completes })
		})
	}
	if len(shown) > 0 {
		p.columns(rows(r, shown))
	}
	if hidden := len(r.Outcomes) - len(shown); hidden > 0 {
		p.line("Not listed: ", english.Count(hidden, "workload"), " for which every scenario completes.")
	}
	if len(r.Outcomes) > 0 {
		p.line()
	}
}

// rows returns the table's heading and a row for each outcome.
func rows(r *Report, outcomes []scenario.Outcome) [][]string {
	played := slices.DeleteFunc(slices.Clone(scenario.All), func(name scenario.Name) bool {
		return !slices.ContainsFunc(outcomes, func(o scenario.Outcome) bool { return ResultOf(&o, name) != nil })
	})
	mixed := slices.ContainsFunc(r.Outcomes, func(o scenario.Outcome) bool { return o.Workload.Namespace != r.Outcomes[0].Workload.Namespace })
	row := func(namespace, name, replicas, fewest string, verdict func(scenario.Name) string) []string {
		cells := append([]string{namespace, name, replicas}, convert(played, verdict)...)
		if r.Cluster.Source == cluster.Assumed {
			cells = append(cells, fewest)
		}
		if !mixed {
			return cells[1:]
		}
		return cells
	}
	table := [][]string{row("NAMESPACE", "WORKLOAD", "REPLICAS", "FEWEST NODES", func(name scenario.Name) string { return strings.ToUpper(string(name)) })}
	for _, o := range outcomes {
		fewest := "-"
		if o.FewestNodes > 0 {
			fewest = strconv.Itoa(o.FewestNodes)
		}
		table = append(table, row(source.Printable(o.Workload.Namespace), source.Printable(o.Workload.String()), strconv.Itoa(o.Replicas), fewest,
			func(name scenario.Name) string {
				return string(cmp.Or(ResultOf(&o, name), &scenario.Result{Verdict: "-"}).Verdict)
			}))
	}
	return table
}

// columns aligns a table. text/tabwriter would count colour codes as width.
func (p printer) columns(table [][]string) {
	widths := make([]int, len(table[0]))
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for _, row := range table {
		for i, cell := range row {
			if i < len(row)-1 {
				row[i] += strings.Repeat(" ", widths[i]-len(cell)+2)
			}
			if style, ok := verdictColors[cell]; ok {
				row[i] = paint(row[i], style)
			}
		}
		p.line(row...)
	}
}
