// Package docs runs the commands in the docs' sh blocks, as they are written.
// cmd/kubestow runs those of the console blocks.
package docs

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/test/controlplane"
)

// notRun has the starts of the commands that cannot be run here, and why.
var notRun = map[string]string{
	"docker ":                          "it needs a container engine",
	"go test ":                         "CI runs it",
	"make test":                        "CI runs it",
	"make lint":                        "CI runs it",
	"make e2e":                         "this test is part of it",
	"make bench ":                      "it takes too long",
	"make bench-controller-memory":     "it takes too long",
	"UPDATE_SCRIPTS=1 ":                "it only rewrites what make test compares",
	"go run ./cmd/kubestow-controller": "it never ends; test/controller runs the program so, on a free port",
}

// helm3Form is in the commands that are for Helm 3.
const helm3Form = "--post-renderer-args render "

// setUp provides the reader's own files that commands name.
const setUp = `
cp -R examples/render/chart chart
cp examples/render/policy.yaml .
mkdir deploy DIR && cp examples/render/app.yaml deploy && cp examples/render/app.yaml DIR
echo 'resources: [app.yaml]' > DIR/kustomization.yaml
`

// cluster is what the pages take for granted. No controller runs to make the Lease.
const cluster = `
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: a-1, containers: [{name: web, image: web}]}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: kubestow-system}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: kubestow, namespace: kubestow-system}}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// commandsOf returns the commands of a page's sh blocks, each on one line.
func commandsOf(page string) (commands []string) {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		joined := regexp.MustCompile(`\s*\\\n\s*`).ReplaceAllString(block[1], " ")
		commands = append(commands, strings.Split(strings.TrimSpace(joined), "\n")...)
	}
	return commands
}

func TestTheCommandsOfEachPageWork(t *testing.T) {
	root := controlplane.Root(t)
	stale := maps.Clone(notRun)
	for _, path := range slices.Concat(must(filepath.Glob(root+"/*.md")), must(filepath.Glob(root+"/docs/*.md"))) {
		var script strings.Builder
		for _, command := range commandsOf(string(must(os.ReadFile(path)))) {
			excuses := slices.DeleteFunc(slices.Collect(maps.Keys(notRun)), func(start string) bool { return !strings.HasPrefix(command, start) })
			if len(excuses) > 0 {
				delete(stale, excuses[0])
				continue
			}
			if strings.Contains(command, helm3Form) {
				command = strings.Replace(command, "helm", "helm3", 1)
			}
			// To find something is no failure.
			worst := 0
			if regexp.MustCompile(`stow (check|fix) `).MatchString(command) {
				worst = 1
			}
			fmt.Fprintf(&script, "%s\ntest $? -le %d || exit\n", command, worst)
		}
		if script.Len() > 0 {
			t.Run(filepath.Base(path), func(t *testing.T) { runInAClone(t, script.String()) })
		}
	}
	for start := range stale {
		t.Errorf("no page has a command that starts with %q", start)
	}
}

// runInAClone runs a script in a fresh clone of the working tree, for a user who has a
// cluster and no settings of their own.
func runInAClone(t *testing.T, script string) {
	root, home := controlplane.Root(t), t.TempDir()
	c := controlplane.Shared(t)
	nodes := controlplane.Nodes(2, "a", "b")
	nodes[3].Name = "node-3"
	c.AddNodes(t, nodes...)
	c.Apply(t, cluster)

	const clone = `
go mod download
modules=$(go env GOMODCACHE)
export GOCACHE=$(go env GOCACHE) HOME=$NEW_HOME TOOLS=$(dirname "$(command -v helm)")
export REPOSITORY_URL=file://$HOME/repository GOBIN=$HOME/.local/bin
export PATH=$GOBIN:$PATH
mkdir -p "$GOBIN"
git config --global user.name test
git config --global user.email test@example.com
git init --quiet --bare "$HOME/repository"
for step in 'add --all' 'commit --quiet --message Release' 'tag v0.1.0'; do
  git --git-dir "$HOME/repository" --work-tree . $step
done
git clone --quiet "$REPOSITORY_URL" "$HOME/clone"
cd "$HOME/clone"

# Nothing comes from the network, and the made-up version stays out of the real module cache.
export GOMODCACHE=$HOME/modules GOPROXY=file://$modules/cache/download GOSUMDB=off GIT_ALLOW_PROTOCOL=file
# As make dist builds, so that all share the build cache.
export GOFLAGS='-trimpath -modcacherw' CGO_ENABLED=0
`
	cmd := exec.CommandContext(t.Context(), "bash", "-c", "set -eo pipefail"+clone+setUp+"set +e -v\n"+script)
	cmd.Dir = root
	cmd.Env = append(slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(HELM_|XDG_|GIT_|MAKE)`).MatchString),
		"NEW_HOME="+home, "KUBECONFIG="+controlplane.Kubeconfig(t, c.Config),
		"PATH="+strings.Join([]string{filepath.Dir(controlplane.Binary(t, "cmd/kubestow")), controlplane.Programs(t), os.Getenv("PATH")}, string(os.PathListSeparator)))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("the last command failed: %v\n%s", err, output)
	}
}
