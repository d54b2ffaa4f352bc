package manifest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type inputPath struct {
	name  string
	found bool
}

func expand(inputs []string) ([]inputPath, error) {
	var paths []inputPath
	seen := map[string]bool{}
	add := func(p inputPath, identity string) {
		if !seen[identity] {
			seen[identity] = true
			paths = append(paths, p)
		}
	}
	for _, input := range inputs {
		if input == "-" {
			add(inputPath{name: input}, input)
			continue
		}
		info, err := os.Stat(input)
		if err != nil {
			return nil, fileError(input, err)
		}
		root := realPath(input)
		if !info.IsDir() {
			add(inputPath{name: input}, root)
			continue
		}
		err = fs.WalkDir(os.DirFS(input), ".", func(path string, entry fs.DirEntry, err error) error {
			name := filepath.Join(input, path)
			switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
			case err != nil:
				return fileError(name, err)
			case hidden && entry.IsDir():
				return fs.SkipDir
			case hidden || !slices.Contains(Extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))):
			case entry.Type().IsRegular():
				add(inputPath{name, true}, filepath.Join(root, path))
			case isRegular(name):
				add(inputPath{name, true}, realPath(name))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// realPath is name made absolute and free of links, as far as that is possible:
// the pipe behind a shell's <(command) has no such name.
func realPath(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// isManifest tells a manifest from the other files of a directory, such as a chart's
// values or a kustomization. A broken file that may be one counts, so that it is reported.
func (f *File) isManifest() bool {
	if !bytes.Contains(f.text, []byte("apiVersion")) && !bytes.Contains(f.text, []byte("kind")) {
		return false
	}
	const kustomize = "kustomize.config.k8s.io"
	for doc := range f.documents() {
		text := doc.text()
		if t, ok := skim(text); ok && t.Group() != kustomize && bytes.Contains(text, []byte("\nmetadata:")) {
			return true
		}
		t, err := doc.parse()
		if err != nil {
			if bytes.Contains(text, []byte("apiVersion")) && bytes.Contains(text, []byte("kind")) {
				return true
			}
			continue
		}
		if typeOf(t.root).Group() != kustomize && looksLikeObject(t.root) {
			return true
		}
	}
	return false
}
