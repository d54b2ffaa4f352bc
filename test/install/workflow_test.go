package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/test/controlplane"
)

func TestTheGitHubWorkflowMakesWhatCIDoes(t *testing.T) {
	targets := func(file, pattern string) string {
		text, err := os.ReadFile(filepath.Join(controlplane.Root(t), file))
		if err != nil {
			t.Fatal(err)
		}
		var found []string
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, strings.ReplaceAll(match[1], ",", ""))
		}
		return strings.Join(found, " ")
	}
	want, got := targets(".ci/run", `(?m)^make (.*)$`), targets(".github/workflows/ci.yaml", `target: \[(.*)\]`)
	if got != want || got == "" {
		t.Errorf("the workflow makes %q, and .ci/run %q", got, want)
	}
}
