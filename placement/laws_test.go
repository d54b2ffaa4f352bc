package placement_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/placementtest"
	"github.com/kubestow/kubestow/placement"
)

// TestMain seeds the property tests. Flags on the command line still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawCase(t *rapid.T) (*placement.Target, placement.Layers) {
	d := placementtest.Drawer{T: t}
	target := webTarget(placementtest.One(d, "Deployment", "StatefulSet", "Job", "Widget"), d.Fields())
	if target.Kind == "Widget" {
		target.Selector = nil
	}
	if target.Admitted = placementtest.One(d, false, true); target.Admitted {
		target.Template.Labels["pod-template-hash"] = "abc"
		target.Template.Spec.Tolerations = append(target.Template.Spec.Tolerations, injectedUnreachable)
	}
	layers := placementtest.Some(d, 1, 3, func() *placement.Layer {
		l := &placement.Layer{
			Namespaced:         placementtest.One(d, false, true),
			Defaults:           placementtest.Maybe(d, d.Rules),
			RenameTopologyKeys: placementtest.One(d, nil, nil, map[string]v1alpha1.LabelKey{"old": "rack"}, map[string]v1alpha1.LabelKey{"old": corev1.LabelHostname}),
			MissingSelectors:   placementtest.One(d, "", "", v1alpha1.KeepSelectors),
			SiblingLabelKeys:   placementtest.One(d, nil, []v1alpha1.LabelKey{"app"}),
		}
		l.Merge = placementtest.Maybe(d, d.Rules)
		if placementtest.One(d, false, false, true) {
			l.Replace = new(d.Fields())
		}
		return l
	})
	layers = slices.DeleteFunc(layers, func(l *placement.Layer) bool { return len(l.Validate(nil)) > 0 })
	for i, l := range layers {
		l.Name = fmt.Sprint("layer", i)
	}
	return target, placement.Layers{Overrides: layers, Defaults: layers}
}

func withFields(target *placement.Target, f v1alpha1.Fields) *placement.Target {
	next := *target
	next.Template = target.Template.DeepCopy()
	placement.SetFields(&next.Template.Spec, f)
	return &next
}

func TestApplyingTwiceEqualsApplyingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		target, layers := drawCase(t)
		once, err := placement.Merge(target, layers)
		if err != nil {
			return
		}
		twice, err := placement.Merge(withFields(target, once.Fields), layers)
		if err != nil {
			t.Fatalf("second merge: %v\n%s", err, toYAML(target, layers))
		}
		if diff := cmp.Diff(once.Fields, twice.Fields); diff != "" || twice.Changed() {
			t.Fatalf("second merge differs:\n%s\n%s", diff, toYAML(target, layers))
		}
	})
}

func TestMergeIsDeterministicAndLeavesItsInputsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		target, layers := drawCase(t)
		before := toYAML(target, layers)
		first, firstErr := placement.Merge(target, layers)
		second, secondErr := placement.Merge(target, layers)
		if !reflect.DeepEqual(first, second) || !reflect.DeepEqual(firstErr, secondErr) {
			t.Fatalf("two merges differ: %v, %v", firstErr, secondErr)
		}
		if after := toYAML(target, layers); after != before {
			t.Fatalf("inputs changed:\n%s", cmp.Diff(before, after))
		}
	})
}

func TestValidInGivesValidOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		target, layers := drawCase(t)
		r, err := placement.Merge(target, layers)
		if err != nil {
			if conflict, ok := errors.AsType[*placement.ConflictError](err); !ok || len(conflict.Sides) < 2 {
				t.Fatalf("error %v does not name two sides", err)
			}
			return
		}
		after := withFields(target, r.Fields).Template
		if onWorkload, onPods := placement.Validate(&after.Spec, after.Labels, nil); len(onWorkload)+len(onPods) > 0 {
			t.Fatalf("invalid result: %v %v", onWorkload, onPods)
		}
		if c := placement.Unsatisfiable(r.Fields); c != nil && placement.Unsatisfiable(placement.FieldsOf(&target.Template.Spec)) == nil {
			t.Fatalf("the merge left no node and gave no error: %v\n%s", c, toYAML(target, layers))
		}
		for _, s := range r.Skipped {
			if s.Rule() == "" || s.Why() == "" {
				t.Fatalf("skip %#v has no words", s)
			}
		}
	})
}

// allNodes has a node for each class that the drawn rules can tell apart.
func allNodes() []*corev1.Node {
	nodes := []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}, {ObjectMeta: metav1.ObjectMeta{Name: "c"}}}
	for _, key := range placementtest.NodeKeys {
		for _, without := range slices.Clone(nodes) {
			for _, value := range append([]string{"0", "01", "02", "3", "other"}, placementtest.NodeValues...) {
				with := without.DeepCopy()
				metav1.SetMetaDataLabel(&with.ObjectMeta, key, value)
				nodes = append(nodes, with)
			}
		}
	}
	return nodes
}

func TestRequiredNodeTermsAreANDedAsTheSchedulerReadsThem(t *testing.T) {
	nodes := allNodes()
	fitting := func(f v1alpha1.Fields) func(*corev1.Node) bool {
		pod := &corev1.Pod{}
		placement.SetFields(&pod.Spec, f)
		required := nodeaffinity.GetRequiredNodeAffinity(pod)
		return func(n *corev1.Node) bool { ok, _ := required.Match(n); return ok }
	}
	rapid.Check(t, func(t *rapid.T) {
		d := placementtest.Drawer{T: t}
		own, added := d.Fields(), v1alpha1.Fields{Affinity: d.Fields().Affinity}
		fitsOwn, fitsAdded := fitting(own), fitting(added)
		if got, want := placement.Unsatisfiable(own) == nil, slices.ContainsFunc(nodes, fitsOwn); got != want {
			t.Fatalf("satisfiable = %t, want %t\n%s", got, want, toYAML(own))
		}
		fitsResult := func(*corev1.Node) bool { return false }
		layer := &placement.Layer{Placement: v1alpha1.Placement{Merge: &v1alpha1.Rules{Fields: added}}}
		if r, err := placement.Merge(webTarget("Deployment", own), placement.Layers{Overrides: []*placement.Layer{layer}}); err == nil {
			fitsResult = fitting(r.Fields)
		}
		for _, n := range nodes {
			if got, want := fitsResult(n), fitsOwn(n) && fitsAdded(n); got != want {
				t.Fatalf("node %s %v fits = %t, want %t\n%s", n.Name, n.Labels, got, want, toYAML(own, added))
			}
		}
	})
}
