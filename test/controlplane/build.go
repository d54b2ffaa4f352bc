package controlplane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// programs are the tools of test/go.mod, which pins their versions.
var programs = map[string]string{
	"etcd":                    "go.etcd.io/etcd/server/v3",
	"kube-apiserver":          "k8s.io/kubernetes/cmd/kube-apiserver",
	"kube-controller-manager": "k8s.io/kubernetes/cmd/kube-controller-manager",
	"kube-scheduler":          "k8s.io/kubernetes/cmd/kube-scheduler",
	"kubectl":                 "k8s.io/kubernetes/cmd/kubectl",
}

// Programs returns the directory that holds the control plane and kubectl, building any it lacks.
func Programs(t testing.TB) string {
	t.Helper()
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return dir
	}
	module := filepath.Join(Root(t), "test")
	version := goCommand(t, module, "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "kubestow", "kubernetes-"+version)

	// Unstamped, they call themselves v0.0.0, which Helm's kubeVersion refuses.
	numbers := strings.Split(strings.TrimPrefix(version, "v"), ".")
	ldflags := fmt.Sprintf("-s -w -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
		"k8s.io/component-base/version", version, numbers[0], numbers[1])
	for name, pkg := range programs {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		fmt.Fprintf(os.Stderr, "building %s, once; this takes minutes\n", path)
		partial := fmt.Sprintf("%s.%d", path, os.Getpid())
		goCommand(t, module, "build", "-ldflags", ldflags, "-o", partial, pkg)
		must(t, os.Rename(partial, path))
	}
	return dir
}

var built struct {
	sync.Mutex
	paths map[string]string
}

// Binary builds one of the project's programs, named from the repository's root as
// in "cmd/kubestow", and returns its path. An up-to-date build is reused.
func Binary(t testing.TB, pkg string) string {
	t.Helper()
	built.Lock()
	defer built.Unlock()
	if built.paths == nil {
		built.paths = map[string]string{}
	}
	if built.paths[pkg] == "" {
		path := filepath.Join(Root(t), "bin", "e2e", filepath.Base(pkg))
		goCommand(t, filepath.Join(Root(t), pkg), "build", "-o", path, ".")
		built.paths[pkg] = path
	}
	return built.paths[pkg]
}

// Root returns the repository's root directory.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "test", "controlplane")); err == nil {
			return dir
		}
	}
	t.Fatalf("%s is outside the repository", startDir)
	return ""
}

// startDir is read before any test can change directory.
var startDir, _ = os.Getwd()

func goCommand(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}
