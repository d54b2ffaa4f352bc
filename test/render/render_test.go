// Package render tests kubestow under the real Helm and kustomize.
package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/test/controlplane"
)

const (
	chart  = "examples/render/chart"
	policy = "examples/render/policy.yaml"
)

// setUp works from the repository's root, with kubestow on PATH and a Helm that has no
// plugins and no cluster.
func setUp(t *testing.T) {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(controlplane.Binary(t, "cmd/kubestow"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	home := t.TempDir()
	for _, name := range []string{"HELM_DATA_HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "KUBECONFIG"} {
		t.Setenv(name, filepath.Join(home, name))
	}
	t.Setenv("HELM_PLUGINS", filepath.Join(os.Getenv("HELM_DATA_HOME"), "plugins"))
	t.Chdir(controlplane.Root(t))
}

func run(t *testing.T, program string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("%v; make e2e builds it", err)
	}
	var out, errOut strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

func mustRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	stdout, stderr, err := run(t, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, stderr)
	}
	return stdout
}

// altered writes a copy of a file with one replacement made.
func altered(t *testing.T, from, to, old, replacement string) string {
	t.Helper()
	data, err := os.ReadFile(from)
	if err != nil || !strings.Contains(string(data), old) {
		t.Fatalf("%s has no %q: %v", from, old, err)
	}
	if err := os.WriteFile(to, []byte(strings.Replace(string(data), old, replacement, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return to
}

func TestHelm3(t *testing.T) {
	setUp(t)
	template := []string{"template", "shop", chart, "--post-renderer", "kubestow", "--post-renderer-args", "render", "--post-renderer-args", "-", "--post-renderer-args"}
	if out := mustRun(t, "helm3", append(template, "--policy="+policy)...); strings.Count(out, "pool: infra") != 2 {
		t.Errorf("want the two Deployments on the pool, and not the hook:\n%s", out)
	}
	misspelt := altered(t, policy, filepath.Join(t.TempDir(), "misspelt.yaml"), "nodeSelector", "nodeSelecter")
	if _, stderr, err := run(t, "helm3", append(template, "--policy="+misspelt)...); err == nil || !strings.Contains(stderr, `did you mean "nodeSelector"?`) {
		t.Errorf("got %v, want a failure with kubestow's own message:\n%s", err, stderr)
	}
}

func TestHelmPlugin(t *testing.T) {
	setUp(t)
	mustRun(t, "helm", "plugin", "install", "plugins/helm")
	template := []string{"template", "shop", chart, "--post-renderer", "kubestow", "--post-renderer-args"}
	misspelt := altered(t, policy, filepath.Join(t.TempDir(), "misspelt.yaml"), "nodeSelector", "nodeSelecter")

	t.Run("places workloads and hooks", func(t *testing.T) {
		out := mustRun(t, "helm", append(template, "--policy="+policy)...)
		if strings.Count(out, "pool: infra") != 3 || strings.Count(out, "DoNotSchedule") != 1 {
			t.Errorf("want two Deployments and a hook on the pool, and one hard rule:\n%s", out)
		}
	})
	t.Run("shows warnings", func(t *testing.T) {
		stale := altered(t, policy, filepath.Join(t.TempDir(), "stale.yaml"), "name: webhook", "name: gone")
		if out := mustRun(t, "helm", append(template, "--policy="+stale)...); !strings.Contains(out, "# kubestow: "+stale) {
			t.Errorf("no warning in:\n%s", out)
		}
	})
	t.Run("fails with kubestow's own message", func(t *testing.T) {
		for arg, want := range map[string]string{
			"--policy=" + misspelt: `did you mean "nodeSelector"?`,
			"--polcy=" + policy:    "unknown flag: --polcy",
			"--diff":               "cannot be used in a post-renderer",
		} {
			stdout, stderr, err := run(t, "helm", append(template, arg)...)
			if err == nil || !strings.Contains(stderr, want) || strings.TrimSpace(stdout) != "" {
				t.Errorf("%s: got %v, want a failure that says %s\nstdout: %s\nstderr: %s", arg, err, want, stdout, stderr)
			}
		}
	})
	t.Run("installs, and a failed upgrade changes nothing", func(t *testing.T) {
		c := controlplane.Shared(t)
		t.Setenv("KUBECONFIG", controlplane.Kubeconfig(t, c.Config))
		upgrade := []string{"upgrade", "--install", "shop", chart, "--no-hooks", "--post-renderer", "kubestow", "--post-renderer-args"}
		mustRun(t, "helm", append(upgrade, "--policy="+policy)...)
		if _, stderr, err := run(t, "helm", append(upgrade, "--policy="+misspelt)...); err == nil || !strings.Contains(stderr, "did you mean") {
			t.Errorf("the upgrade gave %v: %s", err, stderr)
		}
		for _, name := range []string{"api", "webhook"} {
			d, err := c.Client.AppsV1().Deployments("default").Get(t.Context(), name, metav1.GetOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if got := d.Spec.Template.Spec.NodeSelector; got["pool"] != "infra" || d.Generation != 1 {
				t.Errorf("%s has selector %v at generation %d, want the pool at 1", name, got, d.Generation)
			}
		}
	})
}

func TestKustomizeFunction(t *testing.T) {
	setUp(t)
	const example = "examples/render/kustomize"
	build := []string{"build", "--enable-alpha-plugins", "--enable-exec"}

	want := strings.Replace(mustRun(t, "kustomize", "build", "--enable-alpha-plugins", example), "os: linux\n", "os: linux\n        pool: infra\n", 1)
	if got := mustRun(t, "kustomize", append(build, example)...); got != want || !strings.Contains(got, "pool: infra") {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	altered(t, example+"/placement.yaml", filepath.Join(dir, "placement.yaml"), "nodeSelector", "nodeSelecter")
	stdout, stderr, err := run(t, "kustomize", append(build, dir)...)
	if err == nil || stdout != "" || !strings.Contains(stderr, `did you mean "nodeSelector"?`) {
		t.Errorf("a misspelt policy gave %v\nstdout: %s\nstderr: %s", err, stdout, stderr)
	}
}
