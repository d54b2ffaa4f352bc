package policies_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/kubestow/kubestow/test/controlplane"
)

func TestEditorSchemas(t *testing.T) {
	for _, kind := range kinds {
		var schema spec.Schema
		file := filepath.Join(controlplane.Root(t), "schemas", strings.ToLower(kind)+"_v1alpha1.json")
		if err := json.Unmarshal(must(os.ReadFile(file)), &schema); err != nil {
			t.Fatal(err)
		}
		for text, valid := range map[string]bool{
			"{defaults: {spread: [{over: zone}]}, replace: {nodeSelector: {}, tolerations: null}}": true,
			"{defaults: {spreads: [{over: zone}]}}":                                                false,
			"{replace: {affinity: {podAntiAfinity: {}}}}":                                          false,
			"{merge: {tolerations: [{key: k, effect: Never}]}}":                                    false,
		} {
			err := validate.AgainstSchema(&schema, controlplane.Objects(t, document(kind, text))[0].Object, strfmt.Default)
			if (err == nil) != valid {
				t.Errorf("%s %s: got %v, want valid = %t", kind, text, err, valid)
			}
		}
	}
}
