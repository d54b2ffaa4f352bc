package controller_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/test/controlplane"
)

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(filepath.Join(controlplane.Root(t), path))
	check(t, err)
	return string(data)
}

func TestTheDocsNameTheMetricsThatAreServed(t *testing.T) {
	f := running(t)
	f.ApplyFiles(t, "examples/controller/policy.yaml")
	f.Apply(t, workload("Deployment", "web", 3, ""))
	f.awaitStatus("", "spread", counts(1, 3, 3, "Deployment/web=3"))
	page, err := get("http://" + f.first.metrics + "/metrics")
	check(t, err)

	docs := readFile(t, "docs/controller.md")
	for _, name := range regexp.MustCompile(`kubestow_\w+`).FindAllString(docs+readFile(t, "examples/controller/alerts.yaml"), -1) {
		if !strings.Contains(page, "\n"+name) {
			t.Errorf("%s is not served", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (kubestow_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(docs, "`"+match[1]) {
			t.Errorf("%s is not documented", match[1])
		}
	}
}
