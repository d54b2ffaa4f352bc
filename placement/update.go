package placement

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// RevisionAnnotation is where [Update] records, on a workload and never on its
// pods, a digest of what its template was built from.
const RevisionAnnotation = "kubestow.dev/revision"

// WouldChange reports whether [Apply] would give desired other placement than
// the running workload has, and so restart its pods. A nil running has none to restart.
func WouldChange[W Workload](desired, running W, user v1alpha1.Placement, defaults v1alpha1.Rules) (bool, error) {
	r, err := Explain(desired, user, defaults)
	if err != nil || running == nil {
		return false, err
	}
	_, _, current := shallowCopy(running)
	_, changed := r.rules.assemble(new(FieldsOf(&current.Template.Spec)))
	return changed != [partCount]bool{}, nil
}

// Update is [Apply], except that new defaults never restart pods by themselves.
// The result keeps the placement of running, the workload as the cluster has it,
// until desired's pod template or the user's placement changes, or someone edits
// the running placement. The pods roll then anyway, and get the current defaults.
//
// running is nil, or has no template, if the workload does not exist yet. The result has the
// [RevisionAnnotation], which must be stored with it.
func Update[W Workload](desired, running W, user v1alpha1.Placement, defaults v1alpha1.Rules) (W, error) {
	next, err := Apply(desired, user, defaults)
	if err != nil {
		return nil, err
	}
	_, _, stock := shallowCopy(desired)
	next, meta, target := shallowCopy(next)
	if running != nil {
		if hold, err := unchanged(&stock, running, user); err != nil {
			return nil, err
		} else if hold {
			_, _, current := shallowCopy(running)
			SetFields(&target.Template.Spec, *new(FieldsOf(&current.Template.Spec)).DeepCopy())
		}
	}
	digest, err := revision(stock.Template, user, FieldsOf(&target.Template.Spec))
	if err != nil {
		return nil, err
	}
	annotations := make(map[string]string, len(meta.Annotations)+1)
	maps.Copy(annotations, meta.Annotations)
	annotations[RevisionAnnotation] = digest
	meta.Annotations = annotations
	return next, nil
}

// unchanged reports whether running was built from this stock template and
// user's placement, with whatever defaults.
func unchanged[W Workload](stock *Target, running W, user v1alpha1.Placement) (bool, error) {
	_, meta, current := shallowCopy(running)
	if recorded, ok := meta.Annotations[RevisionAnnotation]; ok {
		digest, err := revision(stock.Template, user, FieldsOf(&current.Template.Spec))
		return digest == recorded, err
	}

	// The workload is from before the operator used Update. It will do if it has
	// all that is asked for now: the rest is the API server's defaults, and the operator's old ones.
	r, err := mergeInto(&current, user, nil)
	if err != nil || r.Changed() || user.DisableDefaults {
		return false, nil //nolint:nilerr // A conflict with the running rules only shows that they must go.
	}
	if r, err = mergeInto(stock, user, nil); err != nil {
		return false, err
	}
	asked := *stock.Template
	SetFields(&asked.Spec, r.Fields)
	want, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&asked)
	if err != nil {
		return false, err
	}
	have, err := runtime.DefaultUnstructuredConverter.ToUnstructured(current.Template)
	return contains(have, want), err
}

func revision(stock *corev1.PodTemplateSpec, user v1alpha1.Placement, placed v1alpha1.Fields) (string, error) {
	// Unlike Fields, a PodSpec writes empty lists as the API server returns them: not at all.
	var stored corev1.PodSpec
	SetFields(&stored, placed)
	data, err := json.Marshal([]any{stock, user, &stored})
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16]), err
}

// contains reports whether the JSON value have sets all that want does.
// Semantic.DeepDerivative will not do: it takes a probe's unset numbers for zeros.
func contains(have, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		have, _ := have.(map[string]any)
		for key, value := range want {
			if !contains(have[key], value) {
				return false
			}
		}
		return true
	case []any:
		have, _ := have.([]any)
		for i, value := range want {
			if i >= len(have) || !contains(have[i], value) {
				return false
			}
		}
		return true
	}
	return have == want
}
