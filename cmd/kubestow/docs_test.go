package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../.."

// A page is a Markdown file of the repository.
type page struct {
	// name is its path from the root.
	name   string
	source string
	blocks []block
	links  []string
	// anchors are the fragments that GitHub gives its headings.
	anchors map[string]bool
}

// A block is fenced code, between two offsets of its page.
type block struct {
	language   string
	start, end int
}

func (p *page) text(b block) string { return p.source[b.start:b.end] }

func (p *page) position(offset int) string {
	return p.name + ":" + strconv.Itoa(1+strings.Count(p.source[:offset], "\n"))
}

func readPages(t *testing.T) (pages []*page) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		must(t, err)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			must(t, err)
			pages = append(pages, parsePage(t, strings.TrimPrefix(filepath.ToSlash(path), root+"/"), source))
		}
	}
	if len(pages) == 0 {
		t.Fatal("found no docs")
	}
	return pages
}

func parsePage(t *testing.T, name string, source []byte) *page {
	p := &page{name: name, source: string(source), anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	must(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			if lines := n.Lines(); lines.Len() > 0 {
				p.blocks = append(p.blocks, block{string(n.Language(source)), lines.At(0).Start, lines.At(lines.Len() - 1).Stop})
			}
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			title := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(string(n.Lines().Value(source)), "")
			p.anchors[strings.ReplaceAll(strings.ToLower(title), " ", "-")] = true
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
