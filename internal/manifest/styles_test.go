package manifest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// writeAtRandom returns a valid PodList in a mixture of styles.
func writeAtRandom(seed uint64) string {
	w := &styleWriter{Rand: rand.New(rand.NewPCG(seed, 0)), anchors: map[string][]string{}}
	text := "apiVersion: v1\nkind: PodList\nitems:" + w.value("pods", 0, false) + "\n"
	// A block scalar that ends the file is left to TestSpliceRefusesWhatWouldChangeTheRest.
	if w.oneIn(4) && !strings.HasSuffix(text, "# two\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	if w.oneIn(4) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// A styleWriter writes values of named shapes.
type styleWriter struct {
	*rand.Rand
	// anchors lists, for each shape, the anchors that an alias may use.
	anchors map[string][]string
	count   int
}

var (
	listShapes = map[string]string{"pods": "pod", "tolerations": "toleration", "containers": "container"}
	// Each field is "key=shape", and is optional if it ends in "?".
	mappingShapes = map[string]string{
		"pod":        "metadata=metadata spec=spec",
		"metadata":   "name=name labels=labels?",
		"spec":       "containers=containers nodeSelector=labels? tolerations=tolerations? hostname=text? affinity=affinity?",
		"labels":     "a=text? c=text? os=text?",
		"toleration": "key=text value=text? future=labels?",
		"container":  "name=text",
		"affinity":   "podAffinity=empty?",
	}
)

func (w *styleWriter) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *styleWriter) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// newline ends a line, perhaps with comments, and indents the next.
func (w *styleWriter) newline(indent int) string {
	return "\n" + w.pick("", "", "", "", "\n", "# note\n") + strings.Repeat(" ", indent)
}

// value returns what follows the colon or dash at indent.
func (w *styleWriter) value(shape string, indent int, flow bool) string {
	if names := w.anchors[shape]; len(names) > 0 && w.oneIn(3) {
		return " *" + w.pick(names...)
	}
	if shape == "name" {
		return w.pick(" a", " bb", " ccc")
	}
	anchor := ""
	if w.oneIn(4) {
		w.count++
		anchor = fmt.Sprint(" &a", w.count)
		defer func() { w.anchors[shape] = append(w.anchors[shape], anchor[2:]) }()
	}
	if shape == "text" {
		return anchor + w.text(indent, flow)
	}
	flow = flow || w.oneIn(6)
	inner := indent + 1 + w.IntN(4)
	_, isList := listShapes[shape]
	if isList && !flow && w.oneIn(2) {
		inner = indent
	}
	elements, brackets := w.elements(shape, inner, flow)
	if flow || len(elements) == 0 {
		gap := w.pick(" ", "", w.newline(inner+1), " # note"+w.newline(inner+1))
		if len(elements) == 0 {
			return anchor + " " + brackets
		}
		return anchor + " " + brackets[:1] + gap + strings.Join(elements, ","+gap) + w.pick("", ",") + gap + brackets[1:]
	}
	for i := range elements {
		elements[i] = w.newline(inner) + elements[i]
	}
	return anchor + w.pick("", "", " # note") + strings.Join(elements, "")
}

func (w *styleWriter) elements(shape string, indent int, flow bool) (elements []string, brackets string) {
	if item, ok := listShapes[shape]; ok {
		for range 1 + w.IntN(3) {
			text := w.value(item, indent, flow)
			// The first key may move up beside the dash.
			if key := strings.TrimLeft(text, "\n "); !flow && text[0] == '\n' && key[0] != '#' {
				text = strings.Repeat(" ", len(text)-len(key)-strings.LastIndex(text[:len(text)-len(key)], "\n")-2-indent) + key
				if text[0] != ' ' {
					text = "\n" + strings.Repeat(" ", indent+1) + key
				}
			}
			if !flow {
				text = "-" + text
			}
			elements = append(elements, text)
		}
		return elements, "[]"
	}
	fields := strings.Fields(mappingShapes[shape])
	if names := w.anchors[shape]; len(names) > 0 && len(fields) > 0 && w.oneIn(2) {
		fields = append(fields, "<<")
	}
	w.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	for _, field := range fields {
		field, optional := strings.CutSuffix(field, "?")
		switch key, of, _ := strings.Cut(field, "="); {
		case key == "<<":
			elements = append(elements, fmt.Sprintf(w.pick("<<: *%[1]s", "<<: [*%s, *%s]"), w.pick(w.anchors[shape]...), w.pick(w.anchors[shape]...)))
		case !optional || w.IntN(3) > 0:
			elements = append(elements, fmt.Sprintf(w.pick("%s:", "%s:", `"%s":`, "%s :"), key)+w.value(of, indent, flow))
		case !flow && of != "text" && w.oneIn(2):
			elements = append(elements, key+w.pick(":", ": ~", ": # note"))
		}
	}
	return elements, "{}"
}

func (w *styleWriter) text(indent int, flow bool) string {
	next := "\n" + strings.Repeat(" ", indent+2)
	if !flow && w.oneIn(4) {
		return w.pick(" |", " >", " |-", " |+ # note") + next + "one" + next + "# two" + w.pick("", "\n")
	}
	return w.pick(" a", " c", " longer", " é", " 'it''s'", ` "x: \"y\" #"`, " two"+next+"lines", " 'two"+next+"lines'", next+"below")
}
