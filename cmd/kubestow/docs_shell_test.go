package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// The commands of sh blocks need a cluster or another tool, so here they are only read.
func TestDocsShellBlocksNameWhatExists(t *testing.T) {
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language == "sh" {
				checkScript(t, p.position(b.start), p.text(b))
			}
		}
	}
}

func TestHelpExamplesNameWhatExists(t *testing.T) {
	examples := 0
	for line := range strings.Lines(helpSection(t, "Available Commands")) {
		command := strings.Fields(line)[0]
		script := helpSection(t, "Examples", command)
		examples += strings.Count(script, "kubestow ")
		checkScript(t, command+" --help", script)
	}
	if examples == 0 {
		t.Error("found no examples")
	}
}

func helpSection(t *testing.T, title string, command ...string) string {
	help, err := exec.CommandContext(t.Context(), "kubestow", append(command, "--help")...).Output()
	must(t, err)
	section := regexp.MustCompile(`(?m)^` + title + `:\n((?:\n*  .*\n)*)`).FindSubmatch(help)
	if section == nil {
		return ""
	}
	return string(section[1])
}

// checkScript fails for a kubestow command or flag, a make target or a file of the
// repository that does not exist.
func checkScript(t *testing.T, position, script string) {
	t.Helper()
	ownFile := regexp.MustCompile(`(?:^|=|^\./)((?:examples|charts|plugins|schemas|cmd|hack)/[\w./-]*\w)/?$`)
	for _, words := range commandsOf(t, position, script) {
		if args, ok := kubestowArgs(words); ok {
			// With --help, cobra parses the command line and stops.
			if output, err := exec.CommandContext(t.Context(), "kubestow", append(args, "--help")...).CombinedOutput(); err != nil {
				t.Errorf("%s: %s: %s", position, strings.Join(words, " "), output)
			}
		}
		for _, word := range words[1:] {
			if file := ownFile.FindStringSubmatch(word); file != nil {
				if _, err := os.Stat(filepath.Join(root, file[1])); err != nil {
					t.Errorf("%s: there is no %s", position, file[1])
				}
			}
			if words[0] == "make" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && !isMakeTarget(t, word) {
				t.Errorf("%s: there is no make target %s", position, word)
			}
		}
	}
}

// commandsOf returns the words of each simple command in a script.
func commandsOf(t *testing.T, position, script string) (commands [][]string) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), position)
	must(t, err)
	config := &expand.Config{ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", nil }}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		words := make([]string, len(call.Args))
		for i, arg := range call.Args {
			if words[i], err = expand.Literal(config, arg); err != nil || words[i] == "" {
				words[i] = "SUBSTITUTED"
			}
		}
		commands = append(commands, words)
		return true
	})
	return commands
}

func isMakeTarget(t *testing.T, name string) bool {
	makefiles, err := filepath.Glob(filepath.Join(root, "hack", "*.mk"))
	must(t, err)
	return slices.ContainsFunc(append(makefiles, filepath.Join(root, "Makefile")), func(makefile string) bool {
		text, err := os.ReadFile(makefile)
		must(t, err)
		return strings.Contains(string(text), "\n"+name+":")
	})
}
