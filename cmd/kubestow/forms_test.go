package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

// plainInputs has one object for each kind of input. The Deployment can roll out on the
// cluster, but not once the policy has given each replica a node of its own.
var plainInputs = map[string]string{
	"app.yaml": `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web}]
`,
	"policy.yaml": `apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: web
spec:
  merge:
    nodeSelector: {gpu: "no"}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]
`,
	"cluster.yaml": `apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata:
  name: web
spec:
  zones: [a, b, c]
  labels: {gpu: "no"}
`,
}

// forms writes an object in each way that docs/inputs.md accepts.
func forms(t *testing.T, doc string) map[string]string {
	compact, err := yaml.YAMLToJSON([]byte(doc))
	must(t, err)
	indented, err := json.MarshalIndent(json.RawMessage(compact), "", "\t")
	must(t, err)
	crlf := strings.ReplaceAll(doc, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	must(t, err)
	item := func(doc string) string {
		return "items:\n- " + strings.ReplaceAll(strings.TrimSpace(doc), "\n", "\n  ") + "\n"
	}
	typeLines, body, _ := strings.Cut(doc, "\nmetadata:")
	const namespace = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "other"}}`
	stored := strings.Replace(doc, "  name: web\n", "  name: web\n  creationTimestamp: \"2026-01-02T03:04:05Z\"\n  managedFields:\n  - fieldsV1:\n      f:spec: {}\n", 1)
	if !strings.Contains(doc, "NodeGroup") { // which no server stores
		stored += "status:\n  observedGeneration: 1\n"
	}
	return map[string]string{
		"CRLF":                   crlf,
		"byte-order mark":        "\uFEFF" + doc,
		"UTF-16":                 utf16,
		"wide indentation":       strings.ReplaceAll(doc, "  ", "     "),
		"quoted keys":            regexp.MustCompile(`(\w+):`).ReplaceAllString(doc, `"$1":`),
		"flow style":             regexp.MustCompile(`"(\w+)":`).ReplaceAllString(string(compact), "$1: "),
		"anchors and merge keys": strings.Replace(doc, "  name: web\n", "  annotations: &a {name: web}\n  <<: *a\n", 1),
		"empty documents":        "---\n# a comment\n---\n" + doc + "---\n",
		"end markers":            doc + "...\n",
		"no final newline":       strings.TrimSpace(doc),
		"JSON":                   string(indented),
		"concatenated JSON":      namespace + string(compact),
		"List":                   "apiVersion: v1\nkind: List\n" + item(doc),
		"typed list":             typeLines + "List\n" + item("metadata:"+body),
		"kubectl get":            "apiVersion: v1\n" + item(stored) + "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
	}
}

// inputsWith returns a function that runs kubestow among the plain inputs, one of them replaced.
func inputsWith(t *testing.T, name, text string) func(args string) (stdout, stderr string, code int) {
	dir, inputs := t.TempDir(), maps.Clone(plainInputs)
	inputs[name] = text
	for name, text := range inputs {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return func(args string) (string, string, int) {
		var stdout, stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "kubestow", strings.Fields(args)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
		if err := cmd.Run(); cmd.ProcessState == nil {
			t.Fatal(err)
		}
		return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
	}
}

func TestEveryFormOfEveryInputGivesTheSameResults(t *testing.T) {
	position := regexp.MustCompile(`\w+\.yaml(:\d+)*`)
	results := func(t *testing.T, name, text string) (printed []string) {
		run := inputsWith(t, name, text)
		for _, step := range []struct {
			args string
			code int
		}{
			{"check --cluster cluster.yaml app.yaml", 0},
			{"check --cluster cluster.yaml -p policy.yaml app.yaml", 1},
			{"render -p policy.yaml --write app.yaml", 0},
			{"check --cluster cluster.yaml app.yaml", 1},
			{"fix --cluster cluster.yaml --write app.yaml", 0},
			{"check --cluster cluster.yaml app.yaml", 0},
			{"explain -p policy.yaml app.yaml", 0},
		} {
			stdout, stderr, code := run(step.args)
			if code != step.code {
				t.Fatalf("%s: exit code %d, want %d:\n%s%s", step.args, code, step.code, stdout, stderr)
			}
			printed = append(printed, position.ReplaceAllString(stdout, ""))
		}
		return printed
	}
	for name, plain := range plainInputs {
		want := results(t, name, plain)
		for form, text := range forms(t, plain) {
			t.Run(name+"/"+form, func(t *testing.T) {
				t.Parallel()
				if diff := cmp.Diff(want, results(t, name, text)); diff != "" {
					t.Errorf("(-plain +got):\n%s", diff)
				}
			})
		}
	}
}

func TestEveryInputNamesTheCauseOfARefusal(t *testing.T) {
	for name, plain := range plainInputs {
		for line, want := range map[string]string{
			"  name: {{ .Release.Name }}\n": ":4: this is an unrendered Helm template",
			"\tname: web\n":                 ":4: indented with a tab",
			"  name: web\n  name: web\n":    `:5:3: key "name" is repeated`,
			"  name: no\n":                  `no is read as the boolean false; write "no"`,
		} {
			run := inputsWith(t, name, strings.Replace(plain, "  name: web\n", line, 1))
			for _, command := range []string{"check", "fix"} {
				stdout, stderr, code := run(command + " --cluster cluster.yaml -p policy.yaml app.yaml")
				if code != 2 || stdout != "" || !strings.Contains(stderr, name) || !strings.Contains(stderr, want) {
					t.Errorf("%s with %q in %s: exit code %d, want 2 and %q:\n%s%s", command, line, name, code, want, stdout, stderr)
				}
			}
		}
	}
}
