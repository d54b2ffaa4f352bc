package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// TestDocsConsoleBlocks runs the commands of each page's console blocks, in order and in
// a copy of examples/. Output that the page shows must be what standard output and
// standard error give, where a line of "…" or "..." stands for any lines.
//
// With UPDATE_DOCS=1, output that differs is rewritten, in full.
func TestDocsConsoleBlocks(t *testing.T) {
	for _, p := range readPages(t) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			terminal := newTerminal(t)
			updated := p.source
			for _, e := range p.exchanges(t) {
				got, code, err := terminal.run(t.Context(), e.command)
				shown := p.text(e.output)
				switch {
				case err != nil:
					t.Errorf("%s: %v", e.position, err)
				case shown == "" && code > 1:
					t.Errorf("%s: exit code %d:\n%s", e.position, code, got)
				case shown == "" || shows(shown, got):
				case os.Getenv("UPDATE_DOCS") != "":
					moved := len(updated) - len(p.source)
					updated = updated[:e.output.start+moved] + trimLines(got) + updated[e.output.end+moved:]
				default:
					t.Errorf("%s: the output differs; UPDATE_DOCS=1 rewrites it (-shown +got):\n%s", e.position, cmp.Diff(shown, got))
				}
			}
			if updated != p.source {
				must(t, os.WriteFile(filepath.Join(root, p.name), []byte(updated), 0o600))
			}
		})
	}
}

func TestShownOutputMayLeaveLinesOut(t *testing.T) {
	for shown, want := range map[string]bool{
		"a\nb\nc\n":       true,
		"a\nb\nc\n\n":     true,
		"a\n…\n":          true,
		"  ...\nc\n":      true,
		"a\n…\nb\n…\nc\n": true,
		"a\nb\n":          false,
		"b\nc\n":          false,
		"a\n.\nc\n":       false,
		"…\nb\n…\na\n":    false,
	} {
		if got := shows(shown, "a\nb  \nc\n"); got != want {
			t.Errorf("shows(%q) = %v, want %v", shown, got, want)
		}
	}
}

// An exchange is a command in a console block, and the output under it.
type exchange struct {
	position, command string
	output            block
}

func (p *page) exchanges(t *testing.T) (all []exchange) {
	prompt := regexp.MustCompile(`(?m)^\$ ((?:.*[\\|]\n)*.*)\n`)
	for _, b := range p.blocks {
		if b.language != "console" {
			continue
		}
		text := p.text(b)
		prompts := prompt.FindAllStringSubmatchIndex(text, -1)
		if len(prompts) == 0 || prompts[0][0] != 0 {
			t.Errorf(`%s: a console block starts with "$ "`, p.position(b.start))
		}
		for i, at := range prompts {
			output := block{start: b.start + at[1], end: b.end}
			if i+1 < len(prompts) {
				output.end = b.start + prompts[i+1][0]
			}
			if strings.TrimSpace(p.text(output)) == "" {
				output.end = output.start
			}
			all = append(all, exchange{p.position(b.start + at[0]), text[at[2]:at[3]], output})
		}
	}
	return all
}

func shows(shown, got string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(trimLines(shown)) {
		if gap := strings.TrimSpace(line); gap == "…" || gap == "..." {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(trimLines(got))
}

// trimLines drops the white space that editors drop: at the end of each line and of the text.
func trimLines(text string) string {
	return regexp.MustCompile(`(?m)[ \t]+$`).ReplaceAllString(strings.TrimRight(text, " \t\n"), "") + "\n"
}

// A terminal is a shell in a scratch directory, with one stream for all that is printed.
type terminal struct {
	shell *interp.Runner

	mu     sync.Mutex // the commands of a pipeline print at once
	screen strings.Builder
}

func newTerminal(t *testing.T) *terminal {
	dir, term := t.TempDir(), &terminal{}
	must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	var err error
	term.shell, err = interp.New(interp.Dir(dir), interp.StdIO(nil, term, term), interp.ExecHandlers(onlyKubestow))
	must(t, err)
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.Write(p)
}

func (term *terminal) run(ctx context.Context, command string) (output string, code int, err error) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return "", 0, err
	}
	term.screen.Reset()
	err = term.shell.Run(ctx, script)
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		code, err = int(status), nil
	}
	return term.screen.String(), code, err
}

// onlyKubestow refuses programs that a reader with only Go may lack.
func onlyKubestow(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, words []string) error {
		if words[0] == "cat" {
			return next(ctx, words)
		}
		args, ok := kubestowArgs(words)
		if !ok {
			return fmt.Errorf("a console block runs only kubestow and cat; put %s in an sh block", words[0])
		}
		err := next(ctx, append([]string{"kubestow"}, args...))
		if status, failed := errors.AsType[interp.ExitStatus](err); failed && words[0] == "go" {
			fmt.Fprintln(interp.HandlerCtx(ctx).Stderr, status) // as go run does
		}
		return err
	}
}

// kubestowArgs returns the arguments of a command that runs kubestow, by any of its names.
func kubestowArgs(words []string) (args []string, ok bool) {
	for _, name := range []string{"kubestow", "./kubestow", "bin/kubestow", "kubectl stow", "go run ./cmd/kubestow"} {
		if prefix := strings.Fields(name); len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix) {
			return words[len(prefix):], true
		}
	}
	return nil, false
}
