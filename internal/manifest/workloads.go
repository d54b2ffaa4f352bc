package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/suggest"
	"github.com/kubestow/kubestow/internal/workload"
)

// A Workload is a workload as it was written in a file. It does not keep the syntax
// tree in memory.
type Workload struct {
	*workload.Workload
	// Outline is also the workload's Source.
	Outline *Outline
	// Unknown lists the keys that Kubernetes does not have where they stand:
	// misspelt, misplaced, or newer than kubestow.
	Unknown []UnknownField
	// Path leads from the object to the workload. It is empty except for the
	// Deployments of a ClusterServiceVersion.
	Path source.Path
}

const kindCSV = "ClusterServiceVersion"

// OLMOwnerLabel holds, on a Deployment, the name of its ClusterServiceVersion.
const OLMOwnerLabel = "olm.owner"

// HoldsWorkloads reports whether [Object.Workloads] reads objects of type t.
func HoldsWorkloads(t Type) bool {
	switch group := t.Group(); workload.Kind(t.Kind) {
	case workload.Deployment, workload.StatefulSet, workload.DaemonSet, workload.ReplicaSet, workload.Job, workload.CronJob, workload.Pod:
		// The group of a custom resource always has a dot.
		return !strings.Contains(group, ".")
	case workload.Rollout:
		return group == "argoproj.io"
	case kindCSV:
		return group == "operators.coreos.com"
	}
	return false
}

// misspeltWorkload returns an error for a type that can only be a workload's with a
// mistake in its kind, and that would otherwise be passed over in silence.
func misspeltWorkload(t Type) error {
	group := t.Group()
	onlyWorkloads := (group == "apps" || group == "batch") && t.Kind != "ControllerRevision"
	if HoldsWorkloads(t) || t.isList() || !onlyWorkloads && (group != "" || !strings.EqualFold(t.Kind, "pod")) {
		return nil
	}
	return fmt.Errorf("%s has no kind %q%s", t.APIVersion, t.Kind, suggest.Hint(t.Kind, workload.BuiltInKinds))
}

// Workloads returns the workloads in o: itself, the Deployments of a
// ClusterServiceVersion, or none. Those that name no namespace get the given one.
func (o *Object) Workloads(namespace string) ([]Workload, error) {
	return o.workloads(namespace, skipBookkeeping)
}

// Placements is Workloads for a caller that only applies policies. Of the pod spec it
// reads just the placement fields, so what the rest holds is no concern of its.
func (o *Object) Placements(namespace string) ([]Workload, error) {
	return o.workloads(namespace, skipAllButPlacement)
}

func skipBookkeeping(_ reflect.Type, name string) bool { return isBookkeeping(name) }

func skipAllButPlacement(owner reflect.Type, name string) bool {
	if owner != reflect.TypeFor[corev1.PodSpec]() {
		return isBookkeeping(name) || name == "volumeClaimTemplates"
	}
	return name != "nodeName" && !isPlacementField(name)
}

func (o *Object) workloads(namespace string, skip func(reflect.Type, string) bool) ([]Workload, error) {
	if !HoldsWorkloads(o.Type) {
		return nil, nil
	}
	parts, read := []*Object{o}, readWorkload
	if o.Kind == kindCSV {
		parts, read = o.csvDeployments(), o.readCSVDeployment
	}
	var workloads []Workload
	for _, part := range parts {
		d := &decoder{object: part, keepUnknown: true, skip: skip}
		w, err := read(d)
		if err != nil {
			return nil, err
		}
		if w == nil {
			continue
		}
		// Every message names workloads, and the API server refuses such names anyway.
		if name := w.Namespace + w.Name + w.GenerateName; source.Printable(name) != name {
			return nil, source.Errorf(part.Position(), "%s has a control character in its name or namespace", part)
		}
		if err := part.checkWhole(w); err != nil {
			return nil, err
		}
		outline := part.Outline()
		w.Namespace, w.Source = cmp.Or(w.Namespace, namespace), outline
		workloads = append(workloads, Workload{w, outline, d.unknown, part.path[len(o.path):]})
	}
	return workloads, nil
}

func readWorkload(d *decoder) (*workload.Workload, error) {
	switch workload.Kind(d.object.Kind) {
	case workload.Deployment:
		return readAs(d, workload.FromDeployment)
	case workload.StatefulSet:
		return readAs(d, workload.FromStatefulSet)
	case workload.DaemonSet:
		return readAs(d, workload.FromDaemonSet)
	case workload.ReplicaSet:
		return readAs(d, workload.FromReplicaSet)
	case workload.Job:
		return readAs(d, workload.FromJob)
	case workload.CronJob:
		return readAs(d, workload.FromCronJob)
	case workload.Pod:
		return readAs(d, workload.FromPod)
	}
	w, err := readAs(d, workload.FromRollout)
	// ArgoRollout leaves out most of Argo's own fields, which are no mistake.
	d.unknown = slices.DeleteFunc(d.unknown, func(f UnknownField) bool {
		return !f.Path.HasPrefix(source.Path{"spec", "template"}) && (len(f.Path) > 2 || !isPlacementField(f.Path[len(f.Path)-1]))
	})
	return w, err
}

func readAs[T any](d *decoder, from func(*T) *workload.Workload) (*workload.Workload, error) {
	var object T
	if err := d.run(nil, &object); err != nil {
		return nil, err
	}
	return from(&object), nil
}

func (o *Object) csvDeployments() []*Object {
	path := source.Path{"spec", "install", "spec", "deployments"}
	var deployments []*Object
	for i := 0; ; i++ {
		n := lookup(o.node, path.Index(i)...)
		if n == nil {
			return deployments
		}
		deployments = append(deployments, &Object{
			Type: Type{"apps/v1", string(workload.Deployment)}, Name: textAt(n, "name"),
			tree: o.tree, node: n, path: o.path.Key(path.Index(i)...),
		})
	}
}

// readCSVDeployment returns the Deployment that OLM would create from an entry of o.
func (o *Object) readCSVDeployment(d *decoder) (*workload.Workload, error) {
	type csvDeployment struct {
		Name  string                `json:"name"`
		Label map[string]string     `json:"label"`
		Spec  appsv1.DeploymentSpec `json:"spec"`
	}
	return readAs(d, func(entry *csvDeployment) *workload.Workload {
		meta := metav1.ObjectMeta{Name: entry.Name, Labels: map[string]string{}}
		maps.Copy(meta.Labels, entry.Label)
		meta.Labels[OLMOwnerLabel], meta.Labels["olm.owner.kind"] = o.Name, kindCSV
		// Bundles are built with this stand-in, and installed in the Subscription's namespace.
		if o.Namespace != "placeholder" {
			meta.Namespace = o.Namespace
		}
		return workload.FromDeployment(&appsv1.Deployment{ObjectMeta: meta, Spec: entry.Spec})
	})
}

// checkWhole refuses a fragment of a workload, whose placement cannot be known.
func (o *Object) checkWhole(w *workload.Workload) error {
	hasContainers := o.Has(w.PodSpecPath().Key("containers"))
	var missing string
	switch needsSelector := w.Kind != workload.Job && w.Kind != workload.CronJob && w.Kind != workload.Pod; {
	case !o.Has(w.TemplatePath()):
		missing = "pod template"
	case needsSelector && w.Selector == nil && (!hasContainers || len(w.Template.Labels) == 0):
		missing = "selector"
	case !needsSelector && !hasContainers:
		missing = "containers"
	default:
		return nil
	}
	return source.Errorf(o.Position(), "%s has no %s, so it is only part of a workload; if it is a kustomize patch, give kubestow the output of `kustomize build`", o, missing)
}

func isPlacementField(name string) bool {
	return name == "nodeSelector" || name == "affinity" || name == "tolerations" || name == "topologySpreadConstraints"
}
