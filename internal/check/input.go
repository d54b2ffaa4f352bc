package check

import (
	"fmt"
	"slices"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// An Input is what manifests hold that bears on a check.
type Input struct {
	Workloads []*workload.Workload
	Objects   cluster.Objects
	// Unknown is for [Options].
	Unknown map[workload.Ref][]manifest.UnknownField
	// Notices say what was passed over.
	Notices []string
	// Policies names the placement policies among the manifests, which are not applied.
	Policies []string
}

// Read gathers the input of a check. Objects that name no namespace get the given one.
func Read(files []*manifest.File, namespace string) (*Input, error) {
	type found struct {
		workloads []manifest.Workload
		owned     bool
		entry     cluster.Entry
		hidden    string
		policy    string
	}
	isPolicy := func(t manifest.Type) bool {
		return t.Group() == v1alpha1.GroupVersion.Group && (t.Kind == v1alpha1.PlacementPolicyKind || t.Kind == v1alpha1.ClusterPlacementPolicyKind)
	}
	wanted := func(t manifest.Type) bool { return manifest.MayHavePods(t) || cluster.InInput(t) || isPolicy(t) }
	all, err := manifest.Visit(files, wanted, func(o *manifest.Object) (f found, err error) {
		if cluster.InInput(o.Type) {
			f.entry, err = cluster.ReadInput(o, namespace)
			return f, err
		}
		if isPolicy(o.Type) {
			return found{policy: o.String()}, nil
		}
		f.workloads, err = o.Workloads(namespace)
		f.hidden = o.HiddenPods()
		f.owned = slices.Contains([]workload.Kind{workload.Pod, workload.ReplicaSet, workload.Job}, workload.Kind(o.Kind)) &&
			o.Has(source.Path{"metadata", "ownerReferences", "0", "controller"})
		return f, err
	})
	if err != nil {
		return nil, err
	}
	// `kubectl get all` prints a Deployment's ReplicaSets and pods beside it.
	hasOwners := slices.ContainsFunc(all, func(f found) bool { return len(f.workloads) > 0 && !f.owned })
	in := &Input{Unknown: map[workload.Ref][]manifest.UnknownField{}}
	place := map[workload.Ref]int{}
	for _, f := range all {
		if f.entry.Object != nil {
			in.Objects.Add(f.entry)
		}
		if f.hidden != "" {
			in.Notices = append(in.Notices, f.hidden)
		}
		if f.policy != "" {
			in.Policies = append(in.Policies, f.policy)
		}
		if !f.owned || !hasOwners {
			for _, w := range f.workloads {
				in.add(w, place)
			}
		}
	}
	return in, nil
}

// add takes a workload in place of an earlier namesake, as kubectl apply would.
func (in *Input) add(w manifest.Workload, place map[workload.Ref]int) {
	i, repeated := place[w.Ref]
	if len(w.Unknown) > 0 || repeated {
		in.Unknown[lint.Subject(w.Workload)] = w.Unknown
	}
	if repeated && w.Name != "" {
		in.Notices = append(in.Notices, fmt.Sprintf("%s: %s is not checked, since the one at %s takes its place; check them apart",
			in.Workloads[i].Locate(nil), w.Workload, w.Locate(nil)))
		in.Workloads[i] = w.Workload
		return
	}
	place[w.Ref] = len(in.Workloads)
	in.Workloads = append(in.Workloads, w.Workload)
}
