package manifest

import (
	"bufio"
	"bytes"
	"io"
)

// A Revision is a file and the changes to be made to it.
type Revision struct {
	*File
	edits []edit
}

// Rewrite is [Visit] for a function that changes objects with [Object.Set]. It also
// returns a Revision for every file, changed or not. No file is written.
func Rewrite[T any](files []*File, want func(Type) bool, change func(*Object) (T, error)) ([]Revision, []T, error) {
	type outcome struct {
		file    *File
		edits   []edit
		results []T
	}
	outcomes, err := eachTree(files, want, func(t *tree, objects []*Object) (outcome, error) {
		results, err := visitAll(objects, change)
		if err != nil {
			return outcome{}, err
		}
		edits, err := t.splice()
		return outcome{t.file, edits, results}, err
	})
	if err != nil {
		return nil, nil, err
	}
	edits := map[*File][]edit{}
	var results []T
	for _, o := range outcomes {
		edits[o.file] = append(edits[o.file], o.edits...)
		results = append(results, o.results...)
	}
	revisions := make([]Revision, len(files))
	for i, f := range files {
		revisions[i] = Revision{f, edits[f]}
	}
	return revisions, results, nil
}

// Changed reports whether the revision differs from its file.
func (r Revision) Changed() bool { return len(r.edits) > 0 }

func (r Revision) editedText() []byte {
	if !r.Changed() {
		return r.text
	}
	return edited(r.text, 0, len(r.text), r.edits)
}

// writeTo writes the new contents of the file, in its own encoding.
func (r Revision) writeTo(w io.Writer) error {
	if r.encoding != nil {
		w = r.encoding.NewEncoder().Writer(w)
	}
	parts, start := make([][]byte, 0, 2*len(r.edits)+1), 0
	for _, e := range r.edits {
		parts, start = append(parts, r.text[start:e.start], e.text), e.end
	}
	return writeParts(w, append(parts, r.text[start:]))
}

func writeParts(w io.Writer, parts [][]byte) error {
	out := bufio.NewWriterSize(w, 32<<10)
	for _, part := range parts {
		if _, err := out.Write(part); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Print writes the revised files as one stream that kubectl can read. A single file
// keeps its encoding; several are joined in UTF-8.
func Print(w io.Writer, revisions []Revision) error {
	if len(revisions) == 1 {
		return revisions[0].writeTo(w)
	}
	var docs [][]byte
	allJSON := true
	for _, r := range revisions {
		text := bytes.TrimPrefix(r.editedText(), []byte(byteOrderMark))
		values := jsonValues(text)
		if allJSON = allJSON && values != nil; values == nil {
			values = [][]byte{text}
		}
		docs = append(docs, values...)
	}
	var parts [][]byte
	for i, doc := range docs {
		if i > 0 && !allJSON && !startsWithToken(doc, "---") {
			parts = append(parts, []byte("---\n"))
		}
		parts = append(parts, doc)
		if i+1 < len(docs) && len(doc) > 0 && doc[len(doc)-1] != '\n' {
			parts = append(parts, []byte("\n"))
		}
	}
	return writeParts(w, parts)
}
