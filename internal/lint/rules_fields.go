package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/suggest"
	"github.com/kubestow/kubestow/internal/workload"
)

// MisplacedField reports a placement field at the wrong depth.
var MisplacedField = &Rule{
	Name:     "misplaced-field",
	Severity: Error,
	Summary:  "A placement field sits where it is ignored",
	Doc: `The field exists, but not at this depth: affinity on the Deployment or on a
container, say, or podAntiAffinity with no affinity around it. kubectl refuses the
manifest, while Helm and clients that do not validate strictly drop the field, and
the pods run without it. The scheduler.alpha.kubernetes.io annotations for affinity and
tolerations are accepted and ignored.`,
	Remedy: "Move the field to the place that the finding names.",
	checkWorkload: func(p *pass) {
		for _, u := range p.unknown {
			name := last(u.Path)
			home := homeOf(p.w, name)
			if home == "" || suggest.Closest(name, u.Known) != "" {
				continue
			}
			p.report(scopeOf(p.w, u), Finding{
				Field: u.Path, At: u.At,
				Title:  "has " + name + " where it is ignored",
				Detail: fmt.Sprintf("There is no field %s.", u.Path),
				Help:   home,
			})
		}
		for _, name := range []string{"affinity", "tolerations"} {
			annotation, spec := "scheduler.alpha.kubernetes.io/"+name, p.w.PodSpecPath()
			moved := name == "affinity" && p.spec.Affinity != nil || name == "tolerations" && len(p.spec.Tolerations) > 0
			if _, ok := p.w.Template.Annotations[annotation]; ok && !moved {
				p.report(spec[:len(spec)-1].Key("metadata", "annotations", annotation), Finding{
					Title:  "has " + name + " in an annotation, where it is ignored",
					Detail: "The scheduler has not read " + annotation + " since Kubernetes 1.6.",
					Help:   homeOf(p.w, name),
				})
			}
		}
	},
}

// MisspeltField reports an unknown field that bears on placement.
var MisspeltField = &Rule{
	Name:     "misspelt-field",
	Severity: Error,
	Summary:  "A placement field is misspelt",
	Doc: `The key is close to the name of a placement field, or stands inside one, but the
API has no such field. Names are case-sensitive. kubectl refuses the manifest, while
Helm and clients that do not validate strictly drop the field. Unknown fields that
have nothing to do with placement are left to other tools.`,
	Remedy: "Correct the name.",
	checkWorkload: func(p *pass) {
		for _, u := range p.unknown {
			name := last(u.Path)
			meant := suggest.Closest(name, u.Known)
			help := "write " + meant
			if meant == "" {
				if meant = suggest.Closest(name, podPlacementFields); meant != "" {
					help = "write " + meant + ", and " + homeOf(p.w, meant)
				}
			}
			switch {
			case meant != "":
			case slices.Contains(u.Known, "matchLabels"):
				help = "if it is a label, move it under matchLabels"
			default:
				help = "remove it; the fields there are " + english.List(u.Known)
			}
			if !insidePlacement(p.w, u.Path) && homeOf(p.w, meant) == "" && meant != "replicas" && meant != "strategy" && meant != "updateStrategy" {
				continue
			}
			p.report(scopeOf(p.w, u), Finding{
				Field: u.Path, At: u.At,
				Title:  "has the unknown field " + name,
				Detail: fmt.Sprintf("There is no field %s, so it is refused or dropped.", u.Path),
				Help:   help,
			})
		}
	},
}

var podPlacementFields = []string{
	"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints",
	"nodeName", "priorityClassName", "schedulerName", "runtimeClassName",
}

// homeOf says where a placement field belongs, or returns "" for any other field.
func homeOf(w *workload.Workload, name string) string {
	under := func(where string) string { return "move it under " + where }
	if slices.Contains(podPlacementFields, name) {
		return under(w.PodSpecPath().String())
	}
	switch name {
	case "nodeAffinity", "podAffinity", "podAntiAffinity":
		return under(w.PodSpecPath().Key("affinity").String())
	case requiredKey, preferredKey:
		return under("nodeAffinity, podAffinity or podAntiAffinity")
	case "nodeSelectorTerms":
		return under("nodeAffinity." + requiredKey)
	case "podAffinityTerm", "preference", "weight":
		return "use it in an item of " + preferredKey + " only"
	case "topologyKey", "labelSelector", "matchLabelKeys":
		return "put it directly in a spread constraint or a required term, and under podAffinityTerm in a preferred one"
	case "maxSkew", "whenUnsatisfiable", "minDomains", "nodeTaintsPolicy", "nodeAffinityPolicy":
		return "put it directly in an item of topologySpreadConstraints"
	}
	if w.Kind != workload.Deployment && w.Kind != workload.StatefulSet && w.Kind != workload.DaemonSet {
		return ""
	}
	switch strategy := w.StrategyPath(); name {
	case "maxSurge", "maxUnavailable":
		if name == "maxSurge" && w.Kind == workload.StatefulSet {
			return "remove it: a StatefulSet never surges"
		}
		return under(strategy.String())
	case "rollingUpdate":
		return under(strategy[:2].String())
	case "strategy", "updateStrategy":
		return "a " + string(w.Kind) + " has it at " + strategy[:2].String()
	}
	return ""
}

// insidePlacement reports whether path lies within a placement field or the update strategy.
func insidePlacement(w *workload.Workload, path source.Path) bool {
	spec := w.PodSpecPath()
	return path.HasPrefix(spec) && len(path) > len(spec)+1 && slices.Contains(podPlacementFields, path[len(spec)]) ||
		path.HasPrefix(w.StrategyPath()[:2]) && len(path) > 2
}

// scopeOf returns the setting that an unknown field spoils: the list item it
// stands in, whose other faults follow from it, or else the field alone.
func scopeOf(w *workload.Workload, u manifest.UnknownField) source.Path {
	switch parent := u.Path[:len(u.Path)-1]; {
	case !insidePlacement(w, u.Path):
		return u.Path
	case last(parent) == requiredKey:
		return parent
	}
	return listItem(u.Path)
}

// listItem cuts a path after its first list index.
func listItem(path source.Path) source.Path {
	if i := slices.IndexFunc(path, isIndex); i >= 0 {
		return path[:i+1]
	}
	return path
}

func isIndex(step string) bool { return strings.Trim(step, "0123456789") == "" }

// lastKey returns the name of the field, or of the list, that a path leads into.
func lastKey(path source.Path) string {
	for isIndex(last(path)) {
		path = path[:len(path)-1]
	}
	return last(path)
}

func last(path source.Path) string { return path[len(path)-1] }
