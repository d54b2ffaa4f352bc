package placement

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// A Layer is one level of one policy: its top, or an entry of its workloads.
type Layer struct {
	// Name stands for the layer in messages, such as "PlacementPolicy/web".
	Name string
	// Path leads to the layer within its object, such as spec, workloads, 0.
	Path []string
	// Namespaced marks a tenant's layer. It may not rename a topology key that
	// the other layers' replace or merge uses, as that would undo their rules.
	Namespaced bool
	// Translated keeps the names of blocks out of messages: the user wrote another format.
	Translated bool

	v1alpha1.Placement
	Defaults           *v1alpha1.Rules
	RenameTopologyKeys map[string]v1alpha1.LabelKey
	MissingSelectors   v1alpha1.MissingSelectors
	SiblingLabelKeys   []v1alpha1.LabelKey
}

// A Block is the part of a layer that holds a rule.
type Block uint8

// A workload's own rules are in no block.
const (
	NoBlock Block = iota
	ReplaceBlock
	MergeBlock
	DefaultsBlock
	RenameBlock
	DisableBlock
)

// String returns the block's field name.
func (b Block) String() string {
	return [...]string{"", "replace", "merge", "defaults", "renameTopologyKeys", "disableDefaults"}[b]
}

// A Field is a map or list of rules.
type Field uint8

// The fields of a pod, then the shorthands that only policies have.
const (
	NoField Field = iota
	NodeSelector
	Tolerations
	RequiredNodeAffinity
	PreferredNodeAffinity
	RequiredPodAffinity
	PreferredPodAffinity
	RequiredPodAntiAffinity
	PreferredPodAntiAffinity
	TopologySpreadConstraints
	Architectures
	Spread

	fieldCount
)

const (
	requiredKey  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredKey = "preferredDuringSchedulingIgnoredDuringExecution"
)

var fieldPaths = [fieldCount][]string{
	NodeSelector:              {"nodeSelector"},
	Tolerations:               {"tolerations"},
	RequiredNodeAffinity:      {"affinity", "nodeAffinity", requiredKey, "nodeSelectorTerms"},
	PreferredNodeAffinity:     {"affinity", "nodeAffinity", preferredKey},
	RequiredPodAffinity:       {"affinity", "podAffinity", requiredKey},
	PreferredPodAffinity:      {"affinity", "podAffinity", preferredKey},
	RequiredPodAntiAffinity:   {"affinity", "podAntiAffinity", requiredKey},
	PreferredPodAntiAffinity:  {"affinity", "podAntiAffinity", preferredKey},
	TopologySpreadConstraints: {"topologySpreadConstraints"},
	Architectures:             {"architectures"},
	Spread:                    {"spread"},
}

// A Slot is the place of one rule within a pod's spec or a block.
type Slot struct {
	// Key is the rule's key in a map or, within a required node term, the list
	// that holds the requirement: matchExpressions or matchFields.
	Key string
	// Index is the rule's index in a list, or -1 for the field as a whole.
	Index int32
	// Requirement is the index in the list that Key names.
	Requirement int32
	Field       Field
}

// Path returns the keys and decimal indexes that lead to the slot.
func (s Slot) Path() []string {
	path := slices.Clone(fieldPaths[s.Field])
	switch {
	case s.Index < 0:
		return path
	case s.Field == NoField && s.Key == "":
		return nil
	case s.Field == NoField, s.Field == NodeSelector:
		return append(path, s.Key)
	}
	path = append(path, strconv.Itoa(int(s.Index)))
	if s.Key != "" {
		path = append(path, s.Key, strconv.Itoa(int(s.Requirement)))
	}
	return path
}

// An Origin says where a rule was written.
type Origin struct {
	// Layer is nil for the workload's own rules.
	Layer *Layer
	Slot
	Block Block
}

// Path leads to the rule from the root of the layer's object or, for a
// workload's own rule, from its pods' spec.
func (o Origin) Path() []string {
	if o.Layer == nil {
		return o.Slot.Path()
	}
	return slices.Concat(o.Layer.Path, []string{o.Block.String()}, o.Slot.Path())
}

// String names the writer of a rule, such as "PlacementPolicy/web merge".
func (o Origin) String() string {
	if o.Layer == nil {
		return "the workload"
	}
	if o.Layer.Translated {
		return o.Layer.Name
	}
	return strings.TrimSpace(o.Layer.Name + " " + o.Block.String())
}

// at returns the origin of an item of a list in o's block.
func (o Origin) at(f Field, index int) Origin {
	o.Slot = Slot{Field: f, Index: int32(index)}
	return o
}

// atKey returns the origin of an entry of a map in o's block.
func (o Origin) atKey(f Field, key string) Origin {
	o.Slot = Slot{Field: f, Key: key}
	return o
}
