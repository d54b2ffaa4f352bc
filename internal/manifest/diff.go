package manifest

import (
	"bytes"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff writes the changes as a unified diff, which git apply and patch -p1 take.
func Diff(w io.Writer, revisions []Revision) error {
	var diffs [][]byte
	for _, r := range revisions {
		if !r.Changed() {
			continue
		}
		hunks, err := r.hunks()
		if err != nil {
			return err
		}
		diff := udiff.UnifiedDiff{From: diffName("a", r.Name), To: diffName("b", r.Name), Hunks: hunks}
		diffs = append(diffs, []byte(diff.String()))
	}
	return writeParts(w, diffs)
}

// hunks hands the library one stretch of the file at a time, since it counts lines from
// the start for every edit.
func (r Revision) hunks() (all []*udiff.Hunk, err error) {
	var edits []udiff.Edit
	text, start, oldLines, newLines := string(r.text), 0, 0, 0
	for rest := r.editsByLine(); len(rest) > 0; rest = rest[1:] {
		edits = append(edits, udiff.Edit{Start: rest[0].Start - start, End: rest[0].End - start, New: rest[0].New})
		end := len(text)
		if len(rest) > 1 {
			const context = udiff.DefaultContextLines
			between := strings.SplitAfterN(text[rest[0].End:rest[1].Start], "\n", 2*context+3)
			if len(between) < 2*context+3 {
				continue // the next edit may be in the same hunk
			}
			end = rest[0].End + len(strings.Join(between[:context+1], ""))
		}
		stretch, err := udiff.ToUnifiedDiff("", "", text[start:end], edits, udiff.DefaultContextLines)
		if err != nil {
			return nil, err
		}
		for _, h := range stretch.Hunks {
			h.FromLine, h.ToLine = h.FromLine+oldLines, h.ToLine+newLines
		}
		lines := strings.Count(text[start:end], "\n")
		oldLines, newLines = oldLines+lines, newLines+lines
		for _, e := range edits {
			newLines += strings.Count(e.New, "\n") - strings.Count(text[start+e.Start:start+e.End], "\n")
		}
		all, edits, start = append(all, stretch.Hunks...), edits[:0], end
	}
	return all, nil
}

// diffName names a file as git does, and from the working directory if it lies there.
func diffName(side, name string) string {
	if local, err := filepath.Rel(realPath("."), realPath(name)); err == nil && filepath.IsLocal(local) {
		name = local
	}
	name = side + "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Clean(name)), "/")
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// editsByLine joins the edits that share a line. The diff library would too, but in
// quadratic time, and minified JSON is all one line.
func (r Revision) editsByLine() []udiff.Edit {
	var joined []udiff.Edit
	for rest := r.edits; len(rest) > 0; {
		n := 1
		for n < len(rest) && bytes.IndexByte(r.text[rest[n-1].end:rest[n].start], '\n') < 0 {
			n++
		}
		start, end := rest[0].start, rest[n-1].end
		joined = append(joined, udiff.Edit{Start: start, End: end, New: string(edited(r.text, start, end, rest[:n]))})
		rest = rest[n:]
	}
	return joined
}
