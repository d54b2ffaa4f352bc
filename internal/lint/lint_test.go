package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
)

// TestRules runs each static rule's fixtures, in testdata/RULE.txtar. A fixture
// is named "what it shows", with " @name" for the cluster testdata/clusters/name.yaml
// or " @itself" if it is a cluster whose running workloads are judged. Every
// finding, of any rule, must be on a line that ends in "# SEVERITY RULE".
func TestRules(t *testing.T) {
	for _, rule := range lint.Rules {
		if !rule.Static() {
			continue
		}
		t.Run(rule.Name, func(t *testing.T) {
			archive, err := txtar.ParseFile(filepath.Join("testdata", rule.Name+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			var faulty, healthy bool
			for _, fixture := range archive.Files {
				want := expectations(fixture.Data)
				faulty = faulty || strings.Contains(string(fixture.Data), fmt.Sprintf("# %s %s", rule.Severity, rule.Name))
				healthy = healthy || len(want) == 0
				var got, messages []string
				for _, f := range lintFixture(t, fixture) {
					got = append(got, fmt.Sprintf("%3d: %s %s", f.At.Line, f.Severity, f.Rule.Name))
					messages = append(messages, f.Headline()+". "+f.Detail+" Help: "+f.Help)
					if f.Title == "" || !strings.HasSuffix(f.Detail, ".") || f.Help == "" {
						t.Errorf("%s: a finding needs a title, a sentence of detail and help: %q", fixture.Name, messages)
					}
				}
				t.Logf("%s\n%s", fixture.Name, strings.Join(messages, "\n"))
				slices.Sort(got)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", fixture.Name, diff)
				}
			}
			if !faulty || !healthy {
				t.Error("a rule needs a fixture that draws it at its full severity, and one that draws nothing")
			}
		})
	}
}

func expectations(fixture []byte) (want []string) {
	for i, line := range strings.Split(string(fixture), "\n") {
		if _, expectation, ok := strings.Cut(line, " # "); ok {
			want = append(want, fmt.Sprintf("%3d: %s", i+1, expectation))
		}
	}
	return want
}

func lintFixture(t *testing.T, fixture txtar.File) []lint.Finding {
	t.Helper()
	_, clusterName, _ := strings.Cut(fixture.Name, " @")
	if clusterName == "itself" {
		c := checktest.Load(t, "", string(fixture.Data)).Cluster
		return lint.Run(c, c.Workloads, lint.Options{})
	}
	job := checktest.Load(t, string(fixture.Data), clusterFile(t, clusterName))
	return lint.Run(job.Cluster, job.Workloads, lint.Options{Unknown: job.Unknown, Budgets: job.Objects.Budgets})
}

func clusterFile(t *testing.T, name string) string {
	t.Helper()
	if name == "" {
		return ""
	}
	data, err := os.ReadFile(filepath.Join("testdata", "clusters", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRulesAreSilentOnWhatTheClusterHides(t *testing.T) {
	job := checktest.Load(t, `
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: app}]
  priorityClassName: high
  nodeSelector: {pool: gone}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
`, clusterFile(t, "zones"))
	for _, test := range []struct {
		unseen []cluster.Unseen
		want   []string
	}{
		{nil, []string{"missing-class"}},
		{[]cluster.Unseen{{Resource: "priorityclasses"}}, []string{"no-node-matches", "selector-matches-nothing"}},
		{[]cluster.Unseen{{Resource: "priorityclasses"}, {Resource: "nodes"}, {Resource: "pods", Except: []string{"default"}}}, []string{"selector-matches-nothing"}},
		{[]cluster.Unseen{{Resource: "priorityclasses"}, {Resource: "nodes"}, {Resource: "pods"}}, nil},
	} {
		job.Cluster.Unseen = test.unseen
		var got []string
		for _, f := range lint.Run(job.Cluster, job.Workloads, lint.Options{}) {
			got = append(got, f.Rule.Name)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("with %v unseen, findings = %v, want %v", test.unseen, got, test.want)
		}
	}
}

func TestReferencePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(page), "\r\n", "\n") != lint.Reference() {
		t.Error(`docs/rules.md is out of date; run "go generate ./internal/lint"`)
	}
}
