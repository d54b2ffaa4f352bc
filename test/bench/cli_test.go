package bench

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/test/controlplane"
)

// It keeps make bench working as the commands change, and looks at no figure.
func TestSmallJobsOfTheCLIBenchmarkAreDone(t *testing.T) {
	bench := exec.CommandContext(t.Context(), controlplane.Binary(t, "hack/bench"),
		"-bin", filepath.Dir(controlplane.Binary(t, "cmd/kubestow")), "-no-peers",
		"-jobs", `^(render|explain|convert|helm|kustomize|check|fix)(-[a-z]+)?-10$`)
	bench.Dir = controlplane.Root(t)
	output, err := bench.CombinedOutput()
	if table := string(output); err != nil || strings.Contains(table, "not on PATH") || !strings.Contains(table, "verdicts decided") {
		t.Errorf("%v\n%s", err, output)
	}
}
