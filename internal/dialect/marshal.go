package dialect

import (
	"bytes"
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/policy"
)

// Marshal writes a policy as YAML that is fit to commit: fields in the order of
// the reference, and {} and [] kept.
func Marshal(d policy.Definition) ([]byte, error) {
	meta := metav1.ObjectMeta{Name: d.Name}
	if d.Namespace != policy.NoNamespace {
		meta.Namespace = d.Namespace
	}
	// The two kinds have the same fields.
	data, err := json.Marshal(v1alpha1.PlacementPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: d.Kind()},
		ObjectMeta: meta,
		Spec:       d.Spec,
	})
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	// Go's order is kind, apiVersion.
	root.Content = slices.Concat(root.Content[2:4], root.Content[:2], root.Content[4:])
	if err := restyle(root); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return out.Bytes(), err
}

// restyle turns JSON's style into block style, with lists of scalars on one line.
func restyle(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode && n.Tag == "!!str" {
		// Encoding the value afresh quotes it only if, like "no", it must be.
		return n.Encode(n.Value)
	}
	if n.Kind != yaml.SequenceNode || len(n.Content) > 0 && n.Content[0].Kind != yaml.ScalarNode {
		n.Style = 0
	}
	for _, child := range n.Content {
		if err := restyle(child); err != nil {
			return err
		}
	}
	return nil
}
