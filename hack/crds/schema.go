package main

import (
	"encoding/json"

	apiext "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// editorSchema turns a CRD's schema into a JSON Schema that, like kubestow
// itself, refuses unknown fields and takes null for an absent one.
func editorSchema(crd *apiext.JSONSchemaProps, apiVersion, kind string) ([]byte, error) {
	root := crd.DeepCopy()
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.Title = kind
	root.Required = []string{"apiVersion", "kind", "metadata"}
	root.Properties["apiVersion"] = apiext.JSONSchemaProps{Type: "string", Enum: enum(apiVersion)}
	root.Properties["kind"] = apiext.JSONSchemaProps{Type: "string", Enum: enum(kind)}

	data, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	// JSON Schema's list of types does not fit JSONSchemaProps.
	var schema map[string]any
	if err := json.Unmarshal(data, &schema); err != nil {
		return nil, err
	}
	adapt(schema)
	data, err = json.MarshalIndent(schema, "", " ")
	return append(data, '\n'), err
}

func adapt(schema map[string]any) {
	for _, key := range []string{"x-kubernetes-validations", "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type", "format"} {
		delete(schema, key)
	}
	if items, ok := schema["items"].(map[string]any); ok {
		adapt(items)
	}
	properties, ok := schema["properties"].(map[string]any)
	if !ok {
		return
	}
	schema["additionalProperties"] = false
	for _, p := range properties {
		property := p.(map[string]any)
		adapt(property)
		if t := property["type"]; t == "object" || t == "array" {
			property["type"] = []any{t, "null"}
		}
	}
}
