package controller

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// A patch is a JSON Patch that names only what changes. A rule that stays is never
// rewritten, so it keeps the fields that are newer than our types.
type patch []jsonpatch.Operation

func (p *patch) add(path string, value any) {
	*p = append(*p, jsonpatch.NewOperation("add", path, value))
}
func (p *patch) remove(path string) { *p = append(*p, jsonpatch.NewOperation("remove", path, nil)) }

const (
	required  = "/requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "/preferredDuringSchedulingIgnoredDuringExecution"
)

// placement turns a pod's four placement fields from before into after.
func (p *patch) placement(before, after *v1alpha1.Fields) {
	p.stringMap("/spec/nodeSelector", before.NodeSelector, after.NodeSelector)
	patchList(p, "/spec/tolerations", before.Tolerations, after.Tolerations)
	patchList(p, "/spec/topologySpreadConstraints", before.TopologySpreadConstraints, after.TopologySpreadConstraints)
	patchObject(p, "/spec/affinity", before.Affinity, after.Affinity, func(path string, before, after *corev1.Affinity) {
		patchObject(p, path+"/nodeAffinity", before.NodeAffinity, after.NodeAffinity, p.nodeAffinity)
		patchObject(p, path+"/podAffinity", before.PodAffinity, after.PodAffinity, p.podAffinity)
		patchObject(p, path+"/podAntiAffinity",
			(*corev1.PodAffinity)(before.PodAntiAffinity), (*corev1.PodAffinity)(after.PodAntiAffinity), p.podAffinity)
	})
}

func (p *patch) nodeAffinity(path string, before, after *corev1.NodeAffinity) {
	patchObject(p, path+required, before.RequiredDuringSchedulingIgnoredDuringExecution, after.RequiredDuringSchedulingIgnoredDuringExecution,
		func(path string, before, after *corev1.NodeSelector) {
			patchList(p, path+"/nodeSelectorTerms", before.NodeSelectorTerms, after.NodeSelectorTerms)
		})
	patchList(p, path+preferred, before.PreferredDuringSchedulingIgnoredDuringExecution, after.PreferredDuringSchedulingIgnoredDuringExecution)
}

func (p *patch) podAffinity(path string, before, after *corev1.PodAffinity) {
	patchList(p, path+required, before.RequiredDuringSchedulingIgnoredDuringExecution, after.RequiredDuringSchedulingIgnoredDuringExecution)
	patchList(p, path+preferred, before.PreferredDuringSchedulingIgnoredDuringExecution, after.PreferredDuringSchedulingIgnoredDuringExecution)
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (p *patch) stringMap(path string, before, after map[string]string) {
	switch {
	case maps.Equal(before, after):
	case len(before) == 0:
		p.add(path, after)
	default:
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if _, stays := after[key]; !stays {
				p.remove(path + "/" + pointerEscaper.Replace(key))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(after)) {
			if old, had := before[key]; !had || old != after[key] {
				p.add(path+"/"+pointerEscaper.Replace(key), after[key])
			}
		}
	}
}

func patchObject[T any](p *patch, path string, before, after *T, descend func(path string, before, after *T)) {
	switch {
	case before == after:
	case before == nil:
		p.add(path, after)
	case after == nil:
		p.remove(path)
	default:
		descend(path, before, after)
	}
}

func patchList[T any](p *patch, path string, before, after []T) {
	if len(before) == 0 {
		if len(after) > 0 {
			p.add(path, after)
		}
		return
	}
	// The list holds after[:i] and then what is left of before.
	for i := 0; i < len(after) || len(before) > 0; {
		at := path + "/" + strconv.Itoa(i)
		switch {
		case len(before) == 0:
			p.add(at, &after[i])
			i++
		case i == len(after):
			p.remove(at)
			before = before[1:]
		case reflect.DeepEqual(&before[0], &after[i]):
			before, i = before[1:], i+1
		case containsRule(after[i:], &before[0]):
			p.add(at, &after[i])
			i++
		case !containsRule(before, &after[i]) && p.amend(at, &before[0], &after[i]):
			before, i = before[1:], i+1
		default:
			p.remove(at)
			before = before[1:]
		}
	}
}

func containsRule[T any](rules []T, rule *T) bool {
	for i := range rules {
		if reflect.DeepEqual(&rules[i], rule) {
			return true
		}
	}
	return false
}

// amend edits a rule in place if after is still the same rule: renamed, reweighted
// or narrowed. Any other rule must not inherit the unknown fields of before.
func (p *patch) amend(path string, before, after any) bool {
	from, _ := json.Marshal(before) // API types always encode
	to, _ := json.Marshal(after)
	edits, err := jsonpatch.CreatePatch(from, to)
	if err != nil || slices.ContainsFunc(edits, func(edit jsonpatch.Operation) bool {
		narrows := edit.Operation == "add" && strings.HasPrefix(edit.Path, "/match") && edit.Path != "/matchLabelKeys"
		return !narrows && edit.Path != "/weight" && !strings.HasSuffix(edit.Path, "/topologyKey")
	}) {
		return false
	}
	for _, edit := range edits {
		edit.Path = path + edit.Path
		*p = append(*p, edit)
	}
	return true
}
