package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

const web = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - name: é
`

const webFlow = `{name: web}, spec: {replicas: 3, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: é}]}}}`

func asItem(doc, indent string) string {
	return indent + "- " + strings.ReplaceAll(strings.TrimSuffix(doc, "\n"), "\n", "\n  "+indent) + "\n"
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func inputForms(t *testing.T) map[string]string {
	t.Helper()
	compact, err := yaml.YAMLToJSON([]byte(web))
	if err != nil {
		t.Fatal(err)
	}
	indented, err := json.MarshalIndent(json.RawMessage(compact), "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	const service, serviceJSON = "apiVersion: v1\nkind: Service\n", `{"apiVersion": "v1", "kind": "Service"}`
	untyped := strings.TrimPrefix(web, "apiVersion: apps/v1\nkind: Deployment\n")
	crlf := strings.ReplaceAll(web, "\n", "\r\n")
	padding := "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n" + strings.Repeat("    kind: Deployment\n    ---\n", fullCheckBytes/20) + "---\n"
	forms := map[string]string{
		"CRLF":                 "---\r\n" + crlf,
		"byte-order mark":      byteOrderMark + web,
		"mark before a marker": byteOrderMark + "---\n" + web,
		"files joined by cat":  byteOrderMark + service + "---\n" + byteOrderMark + web,
		"UTF-16LE":             utf16(t, unicode.LittleEndian, crlf),
		"UTF-16BE":             utf16(t, unicode.BigEndian, web),
		"wide indentation":     strings.Replace(strings.ReplaceAll(web, "  ", "    "), "- name", "  - name", 1),
		"indented document":    "  " + strings.ReplaceAll(web, "\n", "\n  "),
		"quoted keys":          strings.NewReplacer("kind:", `"kind":`, "spec:", "'spec':", "Deployment", `"Deployment"`).Replace(web),
		"kind last":            untyped + "kind: Deployment # last\napiVersion: apps/v1\n",
		"kind on its own line": strings.Replace(web, "kind: ", "kind:\n  ", 1),
		"flow style":           "{apiVersion: apps/v1, kind: Deployment, metadata: " + webFlow + "}\n",
		"anchors":              strings.Replace(strings.Replace(web, "matchLabels:", "matchLabels: &l", 1), "labels:\n        app: web", "labels: *l", 1),
		"merge keys":           "x: &x {kind: Deployment}\n" + strings.Replace(web, "kind: Deployment", "<<: *x", 1),
		"empty documents":      "---\n---\n# only a comment\n--- # and here\n" + web + "---\n\n---\nnull\n---",
		"end markers":          service + "...\n---\n" + web + "...\n",
		"directive":            "%YAML 1.2\n---\n" + web,
		"no final newline":     strings.TrimSuffix(web, "\n"),
		"JSON":                 string(indented),
		"JSON with a mark":     byteOrderMark + string(indented),
		"concatenated JSON":    serviceJSON + string(compact) + "\n" + serviceJSON,
		"JSON among YAML":      service + "---\n" + string(compact) + "\n---\n" + service,
		"List":                 "apiVersion: v1\nitems:\n" + asItem(service, "") + "# a comment\n" + asItem(web, "") + "kind: List\nmetadata: {}\n",
		"indented List":        "apiVersion: v1\nkind: List\nitems:\n" + asItem(web, "  ") + asItem(service, "  "),
		"nested List":          "apiVersion: v1\nkind: List\nitems:\n" + asItem("apiVersion: v1\nkind: List\nitems:\n"+asItem(web, ""), ""),
		"empty List":           "apiVersion: v1\nkind: List\nitems: []\n---\n" + web,
		"typed list":           "apiVersion: apps/v1\nitems:\n" + asItem(untyped, "") + "kind: DeploymentList\n",
		"JSON List":            `{"apiVersion": "v1", "items": [` + serviceJSON + "," + string(indented) + `], "kind": "List"}`,
		"alias between items": "apiVersion: v1\nkind: List\nitems:\n" + asItem(service+"metadata: {name: &n web}\n", "") +
			asItem(strings.Replace(web, "name: web", "name: *n", 1), ""),
		"dash within a string": "apiVersion: v1\nkind: List\nitems:\n" + asItem(service, "") + "  x: \"\n- y\"\n" + asItem(web, ""),
		"kubectl get": strings.Replace(web, "  name: web\n", "  name: web\n  creationTimestamp: \"2026-01-02T03:04:05Z\"\n  managedFields:\n  - fieldsV1:\n      f:spec:\n        k:{\"name\":\"a\"}:\n          .: {}\n", 1) +
			"status:\n  replicas: 3\n  futureField: 1\n",
	}
	// Large files take the path on which documents are skipped.
	for _, name := range []string{"quoted keys", "kind last", "kind on its own line", "merge keys", "indented document", "flow style", "List"} {
		forms[name+" in a large file"] = padding + forms[name]
	}
	return forms
}

func TestEveryFormReadsAndRendersAlike(t *testing.T) {
	read := func(t *testing.T, text string) *workload.Workload {
		t.Helper()
		workloads, err := readWorkloads(newTestFile(t, text))
		if err != nil || len(workloads) != 1 {
			t.Fatalf("read %d workloads: %v", len(workloads), err)
		}
		return workloads[0].Workload
	}
	render := func(t *testing.T, text string, selector map[string]string) string {
		t.Helper()
		revisions, err := place(newTestFile(t, text), func(_ string, spec *corev1.PodSpec) { spec.NodeSelector = selector })
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := Print(&out, revisions); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	for name, text := range inputForms(t) {
		t.Run(name, func(t *testing.T) {
			want, ignore := read(t, web), cmpopts.IgnoreFields(workload.Workload{}, "Source")
			if diff := cmp.Diff(want, read(t, text), ignore); diff != "" {
				t.Errorf("as read (-want +got):\n%s", diff)
			}
			if got := render(t, text, nil); got != text {
				t.Errorf("with no change, got:\n%s", got)
			}
			want.Template.Spec.NodeSelector = map[string]string{"gpu": "no"}
			changed := render(t, text, want.Template.Spec.NodeSelector)
			if diff := cmp.Diff(want, read(t, changed), ignore); diff != "" {
				t.Errorf("as changed (-want +got):\n%s", diff)
			}
			if undone := render(t, changed, nil); strings.TrimSuffix(undone, "\n") != strings.TrimSuffix(text, "\n") {
				t.Errorf("with the change undone, got:\n%s", undone)
			}
		})
	}
}

func TestScalarsReadAsInKubectl(t *testing.T) {
	for _, text := range []string{
		"no", "No", "nO", "y", "on", "OFF", "true", `"true"`, "~", "null", "Null", "", "010", "08", "0o10", "0x1F", "0b11", "-0b11", "1_000", "+1",
		"1.0", "1.50", "1e3", ".5", "1e100", "1:30", "2001-01-01", "2001-01-01T01:02:03Z", "18446744073709551615", "!!str 010", "!!str no",
		"!!int '3'", "!!float 3", "!!binary aGk=", "1.2.3", "=", "{on: 1, 010: 2}", "{a: 1, <<: [{a: 2}, {a: 3, b: 4}]}",
	} {
		doc := "apiVersion: v1\nkind: Thing\nvalue: " + text + "\n"
		var got, want struct{ Value any }
		converted, err := yaml.YAMLToJSON([]byte(doc))
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(converted, &want); err != nil {
			t.Fatal(err)
		}
		objects, err := Objects(newTestFile(t, doc))
		if err != nil {
			t.Fatal(err)
		}
		if err := objects[0].DecodeAt(source.Path{"value"}, &got.Value); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s is read as %#v (%v), want %#v", text, got.Value, err, want.Value)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	swap := func(old, replacement string) string { return strings.Replace(web, old, replacement, 1) }
	bomb := []byte(web + "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 30; i++ {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for name, c := range map[string]struct{ text, want string }{
		"Helm value":           {swap("replicas: 3", "replicas: {{ .Values.replicas }}"), "app.yaml:6: this is an unrendered Helm template"},
		"Helm condition":       {"{{- if .Values.enabled }}\n" + web + "{{- end }}\n", "app.yaml:1: this is an unrendered Helm template"},
		"Helm include":         {swap("app: web", `{{- include "labels" . | nindent 6 }}`), "app.yaml:9: this is an unrendered Helm template"},
		"template in a string": {web + "a: |\n  {{ .Alert }}\n  // text\nb: c\n d: e\n", "app.yaml:21: invalid YAML"},
		"tab":                  {swap("  replicas", "\treplicas"), "app.yaml:6: indented with a tab"},
		"tab after a value":    {swap("  selector", "\tselector"), "app.yaml:7: indented with a tab"},
		"no-break spaces":      {swap("  replicas", "\u00A0\u00A0replicas"), "app.yaml:6: has a no-break space"},
		"code fence":           {"```yaml\n" + web + "```\n", "app.yaml:1: remove the Markdown code fence"},
		"JSON comment":         {"{\n// note\n\"kind\": \"Pod\"}", "app.yaml:2: neither YAML nor JSON has // comments"},
		"lower-case kind":      {swap("Deployment", "deployment"), `app.yaml:2:7: apps/v1 has no kind "deployment"; did you mean "Deployment"?`},
		"colours in a name":    {swap("web", `"\e[31m"`), `Deployment/\x1b[31m has a control character`},
		"indentation":          {"# first\n---\n" + swap("  template", " template"), "app.yaml:12: invalid YAML: did not find expected key; check the indentation"},
		"open quote":           {swap("name: web", `name: "web`), "app.yaml:4: invalid YAML: a quote is not closed"},
		"open bracket":         {swap("replicas: 3", "replicas: [3"), "app.yaml:6: invalid YAML: did not find expected ',' or ']'"},
		"unknown alias":        {swap("replicas: 3", "replicas: *n"), "app.yaml:6: invalid YAML: unknown anchor 'n'"},
		"merge conflict":       {swap("  replicas", "<<<<<<< HEAD\n  replicas"), "app.yaml:6: unresolved merge conflict"},
		"broken other kind":    {"apiVersion: v1\nkind: Service\nspec: [\n---\n" + web, "app.yaml:3: invalid YAML"},
		"broken List item":     {"apiVersion: v1\nkind: List\nitems:\n" + asItem(web, "") + "- a: b: c\n", "app.yaml:20: invalid YAML"},
		"JSON cut short":       {"{\n\"apiVersion\": \"v1\",\n\"kind\": \"Pod\"\n", "app.yaml:4:1: invalid JSON: unexpected EOF"},
		"JSON without comma":   {"{\n\"apiVersion\": \"v1\",\n\"kind\": \"Pod\"\n\"spec\": {}}", "app.yaml:4:1: invalid JSON"},
		"repeated key":         {swap("  selector", "  replicas: 4\n  selector"), `app.yaml:7:3: key "replicas" is repeated (first on line 6)`},
		"repeated JSON key":    {`{"apiVersion": "v1", "kind": "Pod", "spec": {}, "spec": {}}`, `app.yaml:1:49: key "spec" is repeated`},
		"missing separator":    {"apiVersion: v1\nkind: Service\n" + web, "app.yaml:3:1: key \"apiVersion\" is repeated (first on line 1); is a --- missing"},
		"kustomize patch":      {strings.Split(web, "  selector")[0], "app.yaml:1:1: Deployment/web has no pod template, so it is only part of a workload; if it is a kustomize patch"},
		"container patch":      {"apiVersion: apps/v1\nkind: Deployment\nspec: {template: {spec: {containers: [{name: a}]}}}", "has no selector, so it is only part"},
		"boolean label":        {swap("app: web", "app: no"), `app.yaml:9:12: Deployment/web: spec.selector.matchLabels.app must be a string, but no is read as the boolean false; write "no"`},
		"octal label":          {swap("app: web", "app: 010"), `but 010 is read as the number 8; write "010"`},
		"quoted number":        {swap("3", `"3"`), `spec.replicas must be a whole number, not the string "3"`},
		"huge number":          {swap("3", "3000000000"), "spec.replicas is out of range"},
		"mapping for a list":   {swap("- name", "  name"), "spec.template.spec.containers must be a list, not a mapping"},
		"bad quantity":         {web + "        resources: {limits: {cpu: lots}}\n", `app.yaml:17:35: Deployment/web: spec.template.spec.containers[0].resources.limits.cpu cannot be the string "lots"`},
		"no kind":              {"replicaCount: 3\n", "app.yaml:1:1: not a Kubernetes object: it has no kind"},
		"misspelt kind":        {swap("kind", "Kind"), `app.yaml:2:1: unknown field "Kind"; did you mean "kind"?`},
		"prose":                {"Error: no such chart\n---\n", "it has no kind"},
		"Latin-1":              {swap("é", "\xe9"), "app.yaml:16:15: not UTF-8 text"},
		"escape character":     {swap("é", "\x1b[31m"), "app.yaml:16:15: invalid YAML: control character U+001B"},
		"CR line ends":         {strings.ReplaceAll(web+"---\n"+web, "\n", "\r"), "lines must end in LF or CRLF"},
		"alias bomb":           {string(bomb), "aliases expand to more than"},
		"small alias bomb":     {web + "a: &a [" + strings.Repeat("x,", 200) + "]\nb: [" + strings.Repeat("*a,", 200) + "]", "the limit for a document of this size"},
		"padded alias bomb":    {string(bomb) + strings.Repeat("# filler\n", 10_000), "aliases expand to more than 1000000 values"},
		"string bomb":          {web + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 100) + "]", "aliases expand to more than"},
		"large and broken":     {web + strings.Repeat("# filler\n", 50_000) + "a: b: c\n", "app.yaml:50017: invalid YAML"},
		"alias cycle":          {web + "a: &a [*a]\n", "app.yaml:17:8: alias *a contains itself"},
		"merge cycle":          {web + "a: &a {<<: *a}\n", "alias *a contains itself"},
		"deep YAML":            {web + "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 200 levels deep"},
		"very deep YAML":       {web + "a: " + strings.Repeat("[", 100_000), "nested more than 200 levels deep"},
		"deep JSON":            {strings.Repeat(`{"a":`, 300) + "1" + strings.Repeat("}", 300), "nested more than 200 levels deep"},
		"huge document":        {web + "a: " + strings.Repeat("x", maxChunkBytes), "app.yaml:1:1: document is larger than the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := readWorkloads(newTestFile(t, c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v\nwant %s", err, c.want)
			}
		})
	}
}

func TestFirstErrorInInputOrderWins(t *testing.T) {
	_, err := readWorkloads(newTestFile(t, strings.Repeat(web+"---\n", 50)+strings.Repeat("a: [\n---\n", 50)))
	if err == nil || !strings.HasPrefix(err.Error(), "app.yaml:851:") {
		t.Errorf("got %v, want an error on line 851", err)
	}
}

func TestStrictDecodeSuggests(t *testing.T) {
	objects, err := Objects(newTestFile(t, "apiVersion: v1\nkind: Pod\nspec:\n  nodeselector: {}\n  os: {colour: red}\n"))
	if err != nil {
		t.Fatal(err)
	}
	var pod corev1.Pod
	if err := objects[0].Decode(&pod); err != nil || pod.Spec.NodeSelector != nil {
		t.Errorf("Decode gave %v, %v; want the key passed over", pod.Spec.NodeSelector, err)
	}
	const want = `app.yaml:4:3: unknown field "nodeselector" in spec; did you mean "nodeSelector"?
app.yaml:5:8: unknown field "colour" in spec.os; the fields there are name`
	if err := objects[0].DecodeStrict(&pod); err == nil || err.Error() != want {
		t.Errorf("DecodeStrict gave:\n%v\nwant:\n%s", err, want)
	}
}

func TestPositions(t *testing.T) {
	for form, text := range inputForms(t) {
		files := newTestFile(t, text)
		workloads, err := readWorkloads(files)
		if err != nil {
			t.Fatal(err)
		}
		// Only the container is named é.
		before, _, _ := strings.Cut(strings.TrimPrefix(string(files[0].text), byteOrderMark), "é")
		lines := strings.Split(strings.TrimSuffix(before[:strings.LastIndex(before, "name")], `"`), "\n")
		want := fmt.Sprintf("app.yaml:%d:%d", len(lines), 1+len([]rune(lines[len(lines)-1])))
		name := workloads[0].PodSpecPath().Key("containers", "0", "name")
		for _, path := range []source.Path{name, name.Key("absent")} {
			if got := workloads[0].Locate(path).String(); got != want {
				t.Errorf("%s: %s is at %s, want %s", form, path, got, want)
			}
		}
	}
}
