// Package install gets kubestow in each way that docs/install.md gives, and uses it outside
// the checkout.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/test/controlplane"
)

const (
	module  = "github.com/kubestow/kubestow"
	version = "0.9.8"
)

// A shell runs programs in one directory.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) try(program string, args ...string) (output string, code int) {
	s.t.Helper()
	// env looks the program up on the PATH that s.env gives.
	cmd := exec.CommandContext(s.t.Context(), "env", append([]string{program}, args...)...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

// expect fails unless the program exits with code and prints text.
func (s shell) expect(code int, text, program string, args ...string) string {
	s.t.Helper()
	output, got := s.try(program, args...)
	if got != code || !strings.Contains(output, text) {
		s.t.Fatalf("%s %q: want exit code %d and %q, got %d:\n%s", program, args, code, text, got, output)
	}
	return output
}

func (s shell) run(program string, args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.expect(0, "", program, args...))
}

func onPath(dir string) string {
	return "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")
}

// doesItsJob needs kubestow on the shell's PATH, and examples/ in its directory.
func (s shell) doesItsJob() {
	s.t.Helper()
	s.expect(0, "kubestow v"+version+" ", "kubestow", "version")
	s.expect(0, "pool: infra", "kubestow", "render", "-p", "examples/render/pool.yaml", "examples/render/app.yaml")
	s.expect(1, "[rollout-stuck]", "kubestow", "check", "examples/check/app.yaml")
	s.run("kubestow", "fix", "--write", "examples/check/app.yaml")
	s.run("kubestow", "check", "examples/check/app.yaml")
}

func TestGoInstallFromAGitURL(t *testing.T) {
	checkout := shell{t: t, dir: controlplane.Root(t)}
	checkout.run("go", "mod", "download")
	downloads := filepath.Join(checkout.run("go", "env", "GOMODCACHE"), "cache", "download")

	repository, bin := t.TempDir(), t.TempDir()
	user := shell{t, t.TempDir(), []string{
		onPath(bin), "GOBIN=" + bin,
		// Nothing comes from the network, and the made-up version stays out of the real cache.
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + downloads, "GOSUMDB=off", "GONOPROXY=" + module,
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL=" + filepath.Join(t.TempDir(), "gitconfig"),
		// As make dist builds, so that the two share the build cache.
		"GOFLAGS=-trimpath -modcacherw", "CGO_ENABLED=0",
	}}
	user.run("git", "config", "--global", "user.name", "test")
	user.run("git", "config", "--global", "user.email", "test@example.com")
	user.run("git", "config", "--global", "url.file://"+repository+".insteadOf", "https://"+module)
	user.run("git", "init", "--bare", repository)
	publisher := shell{t, checkout.dir, append(user.env, "GIT_DIR="+repository, "GIT_WORK_TREE="+checkout.dir)}
	publisher.run("git", "add", "--all")
	publisher.run("git", "commit", "--message", "Release")
	publisher.run("git", "tag", "v"+version)

	user.run("go", "install", module+"/cmd/kubestow@latest")

	user.run("cp", "-R", filepath.Join(checkout.dir, "examples"), ".")
	user.doesItsJob()
}

func TestDist(t *testing.T) {
	dist, home := t.TempDir(), t.TempDir()
	// make e2e has put helm on PATH.
	helm, err := exec.LookPath("helm")
	if err != nil {
		t.Fatal(err)
	}
	shell{t: t, dir: controlplane.Root(t)}.run("make", "dist",
		"VERSION=v"+version, "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "TOOLS="+filepath.Dir(helm))
	top := strings.Join([]string{"kubestow", version, runtime.GOOS, runtime.GOARCH}, "-")
	chart, plugin := "kubestow-"+version+".tgz", "kubestow-helm-plugin-"+version+".tgz"

	downloads := shell{t: t, dir: dist}
	for _, name := range []string{top + ".tar.gz", chart, plugin} {
		downloads.expect(0, name+": OK", "sha256sum", "--check", "--ignore-missing", "checksums.txt")
	}
	downloads.run("tar", "-xzf", top+".tar.gz")

	unpacked := filepath.Join(dist, top)
	user := shell{t, unpacked, []string{
		onPath(unpacked), "KUBECONFIG=" + filepath.Join(home, "none"), "HELM_PLUGINS=" + filepath.Join(home, "plugins"),
		"HELM_DATA_HOME=" + home, "HELM_CACHE_HOME=" + filepath.Join(home, "cache"), "HELM_CONFIG_HOME=" + filepath.Join(home, "config"),
	}}
	user.doesItsJob()
	user.expect(0, "kubectl stow check", "kubectl-stow", "check", "--help")
	user.expect(0, "Apache License", "cat", "LICENSE", "third-party/github.com/spf13/cobra/LICENSE.txt")
	user.expect(0, "complete -o default", "kubestow", "completion", "bash")

	user.run("helm", "plugin", "install", "--verify=false", "../"+plugin)
	user.expect(0, version, "helm", "plugin", "list")
	user.expect(0, "pool: infra", "helm", "template", "shop", "examples/render/chart",
		"--post-renderer", "kubestow", "--post-renderer-args", "--policy=examples/render/policy.yaml")
	user.expect(0, "kubestow-controller:"+version, "helm", "template", "kubestow", "../"+chart)
}

func TestPreCommitHooksStopAFaultAndPassOverOtherFiles(t *testing.T) {
	root := controlplane.Root(t)
	definition, err := os.ReadFile(filepath.Join(root, ".pre-commit-hooks.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var hooks []struct {
		Entry string
		Args  []string
	}
	if err := yaml.Unmarshal(definition, &hooks); err != nil || len(hooks) == 0 {
		t.Fatalf("found %d hooks: %v", len(hooks), err)
	}
	for _, hook := range hooks {
		command := append(strings.Fields(hook.Entry), hook.Args...)
		user := shell{t, t.TempDir(), []string{onPath(filepath.Dir(controlplane.Binary(t, "cmd/kubestow")))}}
		user.run("cp", filepath.Join(root, "examples/check/app.yaml"), filepath.Join(root, "charts/kubestow/values.yaml"), ".")
		user.expect(1, "[rollout-stuck]", command[0], command[1:]...)
		user.run("kubestow", "fix", "--write", ".")
		user.run(command[0], command[1:]...)
	}
}
