package live

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/test/controlplane"
)

func TestTheKubestowCommandsOfTheClustersPageWork(t *testing.T) {
	c := controlplane.Shared(t)
	c.AddNodes(t, controlplane.Nodes(2, "a", "b")...)
	c.Apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: a-1, containers: [{name: web, image: web}]}}`)
	page, err := os.ReadFile(filepath.Join(controlplane.Root(t), "docs", "clusters.md"))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(controlplane.Binary(t, "cmd/kubestow"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Chdir(t.TempDir())
	if err := os.CopyFS("examples", os.DirFS(filepath.Join(controlplane.Root(t), "examples"))); err != nil {
		t.Fatal(err)
	}

	admin, ran := newUser(t, c.Config), 0
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], "kubectl") { // which the tests do not have
			continue
		}
		for command := range strings.Lines(block[1]) {
			ran++
			if _, stderr, code := admin.try("sh", "-c", command); code > 1 {
				t.Errorf("%sexit code %d: %s", command, code, stderr)
			}
		}
	}
	if ran == 0 {
		t.Error("found no commands")
	}
}
