package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/randfill"

	"github.com/kubestow/kubestow/internal/source"
)

func snapshotOf(t testing.TB, b *Builder, format Format) string {
	t.Helper()
	var out bytes.Buffer
	if err := b.WriteSnapshot(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func readFile(t *testing.T, name string) (*Builder, string) {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	b, err := readText(string(text))
	if err != nil {
		t.Fatal(err)
	}
	return b, string(text)
}

// snapshot-v1alpha1.yaml is what users have stored. If writing changes, keep it as a
// case of reading and add a new file.
func TestSnapshotsOfTheFirstFormatStillOpen(t *testing.T) {
	dump, _ := readFile(t, "testdata/dump.yaml")
	dump.MarkComplete(Unseen{Resource: "services", Except: []string{"shop"}})
	want, err := dump.Build(FromFile, GrowsIfShown)
	if err != nil {
		t.Fatal(err)
	}
	_, kept := readFile(t, "testdata/snapshot-v1alpha1.yaml")
	equal(t, "snapshot", snapshotOf(t, dump, YAML), strings.ReplaceAll(kept, "\r", ""))

	for _, text := range []string{kept, snapshotOf(t, dump, JSON)} {
		b, err := readText(text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := b.Build(FromFile, GrowsIfShown)
		if err != nil {
			t.Fatal(err)
		}
		noSources := cmpopts.IgnoreInterfaces(struct{ source.Locator }{})
		if diff := cmp.Diff(want, got, noSources, cmpopts.EquateEmpty()) + cmp.Diff(dump.Policies(), b.Policies(), noSources); diff != "" {
			t.Errorf("the snapshot gives another cluster (-dump +snapshot):\n%s", diff)
		}
	}
}

// Every field of every kind is filled, so a field that gets through shows here.
func TestNoFieldThatCanHoldASecretIsKept(t *testing.T) {
	risky := regexp.MustCompile(`(?i)"(env|envFrom|command|args|data|binaryData|secret\w*|\w*SecretRef|\w*Secrets|\w*Probe|lifecycle|` +
		`parameters|mountOptions|csi|flexVolume|volumeAttributes|managedFields|message|description|serviceAccount\w*|addresses|providerID|podIP|annotations)":`)
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).MaxDepth(12).SkipFieldsWithPattern(regexp.MustCompile(`^FieldsV1$`))
	for _, kind := range Kinds() {
		if kind.Resource == "" {
			continue
		}
		object := kind.New()
		filler.Fill(object)
		object.SetName(AutoscalerStatus)
		if kind.Kind == webhookKind {
			object.SetName(WebhookName)
		}
		before := fmt.Sprint(object)
		kept := Trim(object)
		text, err := json.Marshal(kept)
		if err != nil {
			t.Fatal(err)
		}
		if found := risky.FindAllString(string(text), -1); kept == nil || found != nil {
			t.Errorf("%s keeps %v: %s", kind.Kind, found, text)
		}
		equal(t, kind.Kind+" after it was trimmed", fmt.Sprint(object), before)
		if !reflect.DeepEqual(Trim(kept), kept) {
			t.Errorf("trimming a %s twice differs from trimming it once", kind.Kind)
		}
	}
}

func TestTheSchemaHasEachFieldOfANodeGroup(t *testing.T) {
	type schema struct{ Properties map[string]schema }
	text, err := os.ReadFile("../../schemas/nodegroup_v1alpha1.json")
	if err != nil {
		t.Fatal(err)
	}
	var root schema
	if err := json.Unmarshal(text, &root); err != nil {
		t.Fatal(err)
	}
	var fields []string
	for field := range reflect.TypeFor[NodeGroupSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, name)
	}
	slices.Sort(fields)
	equal(t, "fields", slices.Sorted(maps.Keys(root.Properties["spec"].Properties)), fields)
}
