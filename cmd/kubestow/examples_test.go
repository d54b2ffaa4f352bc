package main

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryExampleIsUsed(t *testing.T) {
	mention := regexp.MustCompile(`examples/[\w./*-]*[\w*]`)
	var examples, patterns []string
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist"}, name):
			return fs.SkipDir
		case entry.IsDir():
		case strings.HasPrefix(name, "examples/"):
			examples = append(examples, name)
		case strings.HasSuffix(name, "_test.go") || path.Ext(name) == ".txtar" || path.Ext(name) == ".md":
			text, err := os.ReadFile(filepath.Join(root, name))
			patterns = append(patterns, mention.FindAllString(string(text), -1)...)
			return err
		}
		return nil
	}))
	for _, example := range examples {
		if !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, example)
			return matches || strings.HasPrefix(example, pattern+"/")
		}) {
			t.Errorf("no doc or test names %s or its directory", example)
		}
	}
}
