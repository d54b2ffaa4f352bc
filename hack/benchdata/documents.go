package benchdata

import (
	_ "embed" // for the templates
	"iter"
	"slices"
	"strings"
	"text/template"
)

// Documents are YAML documents, each of one object and without a marker.
type Documents = iter.Seq[string]

//go:embed objects.tmpl
var source string

var templates = template.Must(template.New("").Funcs(template.FuncMap{"indent": indent}).Parse(source))

func render(name string, data any) string {
	var out strings.Builder
	if err := templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err) // the templates are constant
	}
	return strings.TrimSpace(out.String()) + "\n"
}

func indent(by int, text string) string {
	margin := strings.Repeat(" ", by)
	return margin + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+margin)
}

// Placement returns the app's placement fields, as its template and its pods have them.
func (a App) Placement() string { return strings.TrimSpace(render("placement", a)) }

// Terms returns the app's required or its preferred anti-affinity.
func (a App) Terms(hard bool) []Rule {
	return slices.DeleteFunc(slices.Clone(a.AntiAffinity), func(r Rule) bool { return r.Hard != hard })
}

// Key returns the rule's topology key.
func (r Rule) Key() string {
	if r.Over == "node" {
		return "kubernetes.io/hostname"
	}
	return "topology.kubernetes.io/zone"
}

// Manifests returns each app's workload, budget and autoscaler.
func Manifests(apps []App) Documents {
	return each(apps, func(_ int, app App) []string {
		names := []string{"workload"}
		if app.Budget != "" {
			names = append(names, "budget")
		}
		if app.MaxReplicas > 0 {
			names = append(names, "autoscaler")
		}
		return names
	})
}

// Release returns two objects for each app: its workload and one that goes with it.
func Release(apps []App) Documents {
	return each(apps, func(i int, app App) []string {
		switch {
		case app.MaxReplicas > 0:
			return []string{"workload", "autoscaler"}
		case app.Budget != "":
			return []string{"workload", "budget"}
		case i%2 == 0:
			return []string{"workload", "service"}
		}
		return []string{"workload", "configmap"}
	})
}

// Cluster returns the nodes, and the storage class of the StatefulSets' claims.
func Cluster(nodes []Node) Documents {
	return each(nodes, func(i int, _ Node) []string {
		if i == 0 {
			return []string{"storageclass", "node"}
		}
		return []string{"node"}
	})
}

// Policies returns a policy for every Deployment, and one more for each of the apps.
func Policies(apps []App) Documents {
	return func(yield func(string) bool) {
		if yield(render("policy", nil)) {
			each(apps, func(int, App) []string { return []string{"app-policy"} })(yield)
		}
	}
}

// KnativeServing returns that resource with an override for each of the apps.
func KnativeServing(apps []App) Documents {
	return slices.Values([]string{render("knative", apps)})
}

func each[T any](items []T, templatesOf func(int, T) []string) Documents {
	return func(yield func(string) bool) {
		for i, item := range items {
			for _, name := range templatesOf(i, item) {
				if !yield(render(name, item)) {
					return
				}
			}
		}
	}
}

// Stream joins documents into one YAML stream.
func Stream(documents Documents) string { return strings.Join(slices.Collect(documents), "---\n") }

// List joins documents into one List, as kubectl get prints it.
func List(documents Documents) string {
	var out strings.Builder
	out.WriteString("apiVersion: v1\nitems:\n")
	for document := range documents {
		out.WriteString("-" + indent(2, document)[1:] + "\n")
	}
	return out.String() + "kind: List\n"
}
