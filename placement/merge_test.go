package placement_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/placement"
)

// A mergeCase merges layers, in YAML, into the placement of a workload from webTarget.
type mergeCase struct {
	name, kind, own string
	layers          []string
	edit            func(*placement.Target)
	// want lists the resulting rules, or holds the error.
	want    []string
	skipped []placement.Reason
}

func (c mergeCase) merge(t *testing.T) (*placement.Result, error) {
	target := webTarget(c.kind, fromYAML[v1alpha1.Fields](t, c.own))
	if c.kind == "" {
		target.Kind = "StatefulSet"
	}
	if c.edit != nil {
		c.edit(target)
	}
	var layers []*placement.Layer
	for i, text := range c.layers {
		l := fromYAML[placement.Layer](t, text)
		l.Name = fmt.Sprint("p", i)
		layers = append(layers, &l)
	}
	return placement.Merge(target, placement.Layers{Overrides: layers, Defaults: layers})
}

func runCases(t *testing.T, cases []mergeCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			var skipped []placement.Reason
			if r, err := c.merge(t); err != nil {
				got = []string{err.Error()}
			} else {
				// Describing the fields afresh holds them, not only the rules, to want.
				again, _ := placement.Merge(webTarget("Pod", r.Fields), placement.Layers{})
				for rule := range again.Rules() {
					if rule.At.Field != placement.RequiredNodeAffinity || rule.At.Key == "" {
						got = append(got, rule.At.Field.String()+" "+rule.String())
					}
				}
				for _, s := range r.Skipped {
					skipped = append(skipped, s.Reason)
				}
			}
			if diff := cmp.Diff(longhand.Replace(strings.Join(c.want, "\n")), strings.Join(got, "\n")); diff != "" {
				t.Errorf("rules (-want +got):\n%s", diff)
			}
			if !slices.Equal(skipped, c.skipped) {
				t.Errorf("reasons for skipping = %v, want %v", skipped, c.skipped)
			}
		})
	}
}

type reasons = []placement.Reason

func required(terms ...string) string {
	return "affinity: {nodeAffinity: {REQUIRED: {nodeSelectorTerms: [{matchExpressions: [" + strings.Join(terms, "]}, {matchExpressions: [") + "]}]}}}"
}

func in(key, values string) string {
	return "{key: " + key + ", operator: In, values: [" + values + "]}"
}

func constraint(key, when string, maxSkew int) string {
	return fmt.Sprintf("{topologyKey: %s, whenUnsatisfiable: %s, maxSkew: %d, labelSelector: {matchLabels: {app: web}}}", key, when, maxSkew)
}

func constraints(all ...string) string {
	return "topologySpreadConstraints: [" + strings.Join(all, ", ") + "]"
}

const (
	hard, soft  = "DoNotSchedule", "ScheduleAnyway"
	avoidsSelf  = "affinity: {podAntiAffinity: {PREFERRED: [{weight: 10, podAffinityTerm: {topologyKey: HOST, labelSelector: {matchLabels: {app: web}}}}]}}"
	prefersPool = "affinity: {nodeAffinity: {PREFERRED: [{weight: 5, preference: {matchExpressions: [{key: pool, operator: Exists}]}}]}}"
	softNode    = "podAntiAffinity (preferred) pods {app=web} by HOST, weight 100"
	softZone    = "podAntiAffinity (preferred) pods {app=web} by ZONE, weight 50"
	hardZone    = "topologySpreadConstraints pods {app=web} over ZONE, DoNotSchedule, maxSkew 1, nodeTaintsPolicy Honor"
)

func TestReplace(t *testing.T) {
	runCases(t, []mergeCase{{
		name:    "empty clears and absent leaves",
		own:     "{nodeSelector: {a: b}, tolerations: [{key: t}], " + constraints(constraint("rack", soft, 1)) + "}",
		layers:  []string{"replace: {nodeSelector: {}, tolerations: null, topologySpreadConstraints: []}"},
		want:    []string{"tolerations t="},
		skipped: reasons{placement.Replaced, placement.Replaced},
	}, {
		name:   "each part of affinity stands alone",
		own:    prefersPool,
		layers: []string{"replace: {affinity: {podAntiAffinity: {}}}"},
		want:   []string{"nodeAffinity (preferred) pool exists, weight 5"},
	}, {
		name:    "an earlier merge cannot conflict with what is replaced",
		own:     required(in("pool", "a")),
		layers:  []string{"merge: {" + required(in("pool", "b")) + "}", "replace: {" + required(in("pool", "c")) + "}"},
		want:    []string{"nodeAffinity (required) pool=c"},
		skipped: reasons{placement.Replaced, placement.Replaced},
	}, {
		name:    "what it names is no gap",
		layers:  []string{"{replace: {tolerations: [], affinity: {podAntiAffinity: {}}}, defaults: {tolerations: [{key: t}], spread: [{over: node}]}}"},
		skipped: reasons{placement.NoGap, placement.NoGap},
	}})
}

func TestMerge(t *testing.T) {
	runCases(t, []mergeCase{{
		name:    "the last value of a node selector wins",
		own:     "nodeSelector: {pool: a, os: linux}",
		layers:  []string{"merge: {nodeSelector: {pool: b}}", "merge: {nodeSelector: {pool: c}}"},
		want:    []string{"nodeSelector os=linux", "nodeSelector pool=c"},
		skipped: reasons{placement.Overridden, placement.Overridden},
	}, {
		name:    "tolerations are added unless present",
		own:     "tolerations: [{key: a, value: x}]",
		layers:  []string{"merge: {tolerations: [{key: a, operator: Equal, value: x}, {key: a, operator: Exists}]}"},
		want:    []string{"tolerations a=x", "tolerations a"},
		skipped: reasons{placement.Present},
	}, {
		name:   "required terms are crossed, less those that imply or contradict",
		own:    required(in("pool", "a"), in("disk", "ssd"), in("pool", "z")+","+in("size", "l")),
		layers: []string{"merge: {" + required(in("pool", "a, b"), in("pool", "c")) + "}"},
		want: []string{
			"nodeAffinity (required) pool=a",
			"nodeAffinity (required) disk=ssd and pool in (a, b)",
			"nodeAffinity (required) disk=ssd and pool=c",
		},
		skipped: reasons{placement.Narrowed},
	}, {
		name:   "an empty term still matches no node",
		own:    required("", in("disk", "ssd")),
		layers: []string{"merge: {" + required(in("pool", "a")) + "}"},
		want:   []string{"nodeAffinity (required) no node", "nodeAffinity (required) disk=ssd and pool=a"},
	}, {
		name:   "a selector against a term is a conflict",
		own:    "nodeSelector: {pool: a}",
		layers: []string{"merge: {" + required(in("pool", "b")) + "}"},
		want:   []string{"no node can satisfy both pool=a from the workload and pool=b from p0 merge"},
	}, {
		name:   "two policies can conflict",
		layers: []string{"merge: {architectures: [arm64]}", "merge: {architectures: [amd64]}"},
		want:   []string{"no node can satisfy both ARCH=arm64 from p0 merge and ARCH=amd64 from p1 merge"},
	}, {
		name:   "dropping the only term that fits the selector is a conflict",
		own:    "{nodeSelector: {pool: a}, " + required(in("pool", "b"), in("ARCH", "arm64")) + "}",
		layers: []string{"merge: {architectures: [amd64]}"},
		want:   []string{"no node can satisfy both ARCH=arm64 from the workload and ARCH=amd64 from p0 merge"},
	}, {
		name:   "a workload's own contradiction is not the merge's",
		own:    "{nodeSelector: {pool: a}, " + required(in("pool", "b")) + "}",
		layers: []string{"merge: {nodeSelector: {os: linux}}"},
		want:   []string{"nodeSelector os=linux", "nodeSelector pool=a", "nodeAffinity (required) pool=b"},
	}, {
		name: "a preferred twin only changes the weight",
		own:  avoidsSelf,
		layers: []string{"merge: {affinity: {podAntiAffinity: {PREFERRED: [{weight: 70, podAffinityTerm: {topologyKey: HOST, " +
			"labelSelector: {matchExpressions: [" + in("app", "web") + "]}}}]}}}"},
		want:    []string{"podAntiAffinity (preferred) pods {app=web} by HOST, weight 70"},
		skipped: reasons{placement.Overridden},
	}, {
		name:   "a constraint takes the place of all on its key",
		own:    constraints(constraint("rack", hard, 3), constraint("row", soft, 1), constraint("rack", soft, 1)),
		layers: []string{"merge: {" + constraints(constraint("rack", soft, 2)) + "}"},
		want: []string{
			"topologySpreadConstraints pods {app=web} over rack, ScheduleAnyway, maxSkew 2",
			"topologySpreadConstraints pods {app=web} over row, ScheduleAnyway, maxSkew 1",
		},
		skipped: reasons{placement.Softened, placement.Overridden},
	}, {
		name:   "earlier architectures are preferred",
		layers: []string{"merge: {architectures: [arm64, amd64]}"},
		want: []string{
			"nodeAffinity (required) ARCH in (arm64, amd64)",
			"nodeAffinity (preferred) ARCH=arm64, weight 2",
			"nodeAffinity (preferred) ARCH=amd64, weight 1",
		},
	}})
}

func TestDefaults(t *testing.T) {
	runCases(t, []mergeCase{{
		name:    "node selector by key",
		own:     "{nodeSelector: {a: own}, " + required(in("b", "own")) + "}",
		layers:  []string{"defaults: {nodeSelector: {a: x, b: x, c: first}}", "defaults: {nodeSelector: {c: second}}"},
		want:    []string{"nodeSelector a=own", "nodeSelector c=first", "nodeAffinity (required) b=own"},
		skipped: reasons{placement.NoGap, placement.NoGap, placement.NoGap},
	}, {
		name:    "tolerations by key",
		own:     "tolerations: [{key: a, value: x}, {operator: Exists, effect: NoExecute}]",
		layers:  []string{"defaults: {tolerations: [{key: a}, {key: b, effect: NoExecute}, {key: c, effect: NoSchedule}, {key: c, effect: PreferNoSchedule}]}"},
		want:    []string{"tolerations a=x", "tolerations every taint:NoExecute", "tolerations c=:NoSchedule", "tolerations c=:PreferNoSchedule"},
		skipped: reasons{placement.NoGap, placement.NoGap},
	}, {
		name:    "affinity by part, where empty is absent",
		own:     "affinity: {podAntiAffinity: {}}",
		layers:  []string{"defaults: {" + avoidsSelf + "}", "{merge: {" + prefersPool + "}, defaults: {" + required(in("pool", "a")) + "}}"},
		want:    []string{"nodeAffinity (preferred) pool exists, weight 5", "podAntiAffinity (preferred) pods {app=web} by HOST, weight 10"},
		skipped: reasons{placement.NoGap},
	}, {
		name:    "node affinity yields to a selector that contradicts it",
		own:     "nodeSelector: {pool: a}",
		layers:  []string{"defaults: {" + required(in("pool", "b")) + "}"},
		want:    []string{"nodeSelector pool=a"},
		skipped: reasons{placement.Contradicted},
	}, {
		name:    "architectures yield to a workload that names one",
		own:     "nodeSelector: {ARCH: s390x}",
		layers:  []string{"defaults: {architectures: [amd64]}"},
		want:    []string{"nodeSelector ARCH=s390x"},
		skipped: reasons{placement.NoGap},
	}, {
		name:    "disableDefaults turns off every layer's",
		layers:  []string{"defaults: {nodeSelector: {a: b}}", "disableDefaults: true"},
		skipped: reasons{placement.Disabled},
	}, {
		name:   "so does the annotation",
		layers: []string{"{defaults: {nodeSelector: {a: b}}, merge: {nodeSelector: {c: d}}}"},
		edit: func(t *placement.Target) {
			t.Template.Annotations = map[string]string{v1alpha1.DisableDefaultsAnnotation: "true"}
		},
		want:    []string{"nodeSelector c=d"},
		skipped: reasons{placement.Disabled},
	}})
}

func TestSpread(t *testing.T) {
	both := []string{"defaults: {spread: [{over: node}, {over: zone}]}"}
	runCases(t, []mergeCase{
		{name: "soft", layers: both, want: []string{softNode, softZone}},
		{name: "not for Jobs", kind: "CronJob", layers: both, skipped: reasons{placement.NoReplicas, placement.NoReplicas}},
		{name: "required brings the node rule", layers: []string{"merge: {spread: [{over: zone, required: true}]}"}, want: []string{softNode, hardZone}},
		{name: "as a default too", layers: []string{"defaults: {spread: [{over: zone, required: true}]}"}, want: []string{softNode, hardZone}},
		{
			name:   "but yields to a required one",
			layers: []string{"defaults: {spread: [{over: zone, required: true}, {over: node, required: true, maxSkew: 2, minDomains: 3}]}"},
			want:   []string{hardZone, "topologySpreadConstraints pods {app=web} over HOST, DoNotSchedule, maxSkew 2, minDomains 3, nodeTaintsPolicy Honor"},
		}, {
			name: "per revision for a Deployment", kind: "Deployment",
			layers: []string{"merge: {spread: [{over: region}]}"},
			want:   []string{"podAntiAffinity (preferred) pods {app=web, same pod-template-hash} by topology.kubernetes.io/region, weight 50"},
		}, {
			name: "a default skips a key that is kept apart", own: avoidsSelf, layers: both,
			want:    []string{"podAntiAffinity (preferred) pods {app=web} by HOST, weight 10", softZone},
			skipped: reasons{placement.AlreadyApart},
		}, {
			name: "avoiding others is not keeping apart", own: strings.Replace(avoidsSelf, "web", "db", 1), layers: both,
			want: []string{"podAntiAffinity (preferred) pods {app=db} by HOST, weight 10", softNode, softZone},
		}, {
			name: "a soft default skips node preferences", own: prefersPool, layers: both,
			want:    []string{"nodeAffinity (preferred) pool exists, weight 5"},
			skipped: reasons{placement.WouldOutweigh, placement.WouldOutweigh},
		}, {
			name:   "other than architecture",
			layers: []string{"defaults: {architectures: [arm64], spread: [{over: zone}]}"},
			want:   []string{"nodeAffinity (required) ARCH=arm64", "nodeAffinity (preferred) ARCH=arm64, weight 1", softZone},
		},
	})
}

func TestOwnPods(t *testing.T) {
	const bare = "merge: {topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway%s}]}"
	layer := func(more, settings string) []string { return []string{"{" + fmt.Sprintf(bare, more) + settings + "}"} }
	want := func(pods string) []string {
		return []string{"topologySpreadConstraints " + pods + " over rack, ScheduleAnyway, maxSkew 1"}
	}
	unknown := func(t *placement.Target) { t.Selector = nil }
	runCases(t, []mergeCase{
		{name: "filled", layers: layer("", ""), want: want("pods {app=web}")},
		{name: "empty stays", layers: layer(", labelSelector: {}", ""), want: want("all pods")},
		{name: "kept", layers: layer("", ", MissingSelectors: Keep"), want: want("no pods")},
		{name: "no key in both", layers: layer(", matchLabelKeys: [app, tier]", ""), want: want("pods {app=web, same tier}")},
		{name: "unknown", kind: "Widget", edit: unknown, layers: layer("", ""), skipped: reasons{placement.UnknownSiblings}},
		{name: "siblings", kind: "Widget", edit: unknown, layers: layer("", ", SiblingLabelKeys: [tier, absent]"), want: want("pods {tier=front}")},
		{
			name: "a Job's pod labels, less the generated", kind: "Job", layers: layer("", ""), want: want("pods {app=web, tier=front}"),
			edit: func(t *placement.Target) { t.Template.Labels["batch.kubernetes.io/job-name"] = "x" },
		},
	})
}

func TestRename(t *testing.T) {
	runCases(t, []mergeCase{{
		name:   "the workload's rules and the policies'",
		own:    avoidsSelf,
		layers: []string{"defaults: {spread: [{over: zone}]}", "RenameTopologyKeys: {HOST: box, ZONE: site}"},
		want:   []string{"podAntiAffinity (preferred) pods {app=web} by box, weight 10", "podAntiAffinity (preferred) pods {app=web} by site, weight 50"},
	}, {
		name:    "the stricter stays",
		own:     constraints(constraint("new", soft, 1), constraint("old", hard, 3), constraint("older", hard, 2)),
		layers:  []string{"RenameTopologyKeys: {old: new, older: new}"},
		want:    []string{"topologySpreadConstraints pods {app=web} over new, DoNotSchedule, maxSkew 2"},
		skipped: reasons{placement.Collided, placement.Collided},
	}, {
		name:   "a chain across policies is refused",
		layers: []string{"RenameTopologyKeys: {a: b}", "RenameTopologyKeys: {b: c}"},
		want:   []string{"p0 renames topology key a to b, which p1 renames in turn: map each old key straight to its final name"},
	}, {
		name:    "a tenant cannot rename a cluster policy's key away",
		layers:  []string{"{Namespaced: true, RenameTopologyKeys: {ZONE: nowhere}}", "merge: {spread: [{over: zone}]}"},
		want:    []string{softZone},
		skipped: reasons{placement.Protected},
	}})
}

func TestAdmittedPods(t *testing.T) {
	admit := func(t *placement.Target) {
		t.Admitted, t.Template.Labels["pod-template-hash"] = true, "abc"
		t.Template.Spec.Tolerations = []corev1.Toleration{injectedUnreachable}
	}
	const injected = "tolerations node.kubernetes.io/unreachable:NoExecute for 300s"
	runCases(t, []mergeCase{{
		name: "the revision goes into the selector", kind: "Deployment", edit: admit,
		layers: []string{"merge: {spread: [{over: node}]}"},
		want:   []string{injected, "podAntiAffinity (preferred) pods {app=web, pod-template-hash=abc} by HOST, weight 100"},
	}, {
		name: "where it equals matchLabelKeys", kind: "Deployment", edit: admit,
		own:     strings.Replace(avoidsSelf, "weight: 10, podAffinityTerm: {", "weight: 100, podAffinityTerm: {matchLabelKeys: [pod-template-hash], ", 1),
		layers:  []string{"merge: {spread: [{over: node}]}"},
		want:    []string{injected, "podAntiAffinity (preferred) pods {app=web, same pod-template-hash} by HOST, weight 100"},
		skipped: reasons{placement.Present},
	}, {
		name: "an injected toleration leaves a gap", edit: admit,
		layers: []string{"defaults: {tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}]}"},
		want:   []string{"tolerations node.kubernetes.io/unreachable:NoExecute for 30s"},
	}, {
		name: "and outlives a replace", edit: admit, layers: []string{"replace: {tolerations: []}"}, want: []string{injected},
	}})
}

func TestCrossProductIsBounded(t *testing.T) {
	terms := func(key string) (all []string) {
		for i := range 40 {
			all = append(all, in(key, fmt.Sprint("v", i)))
		}
		return all
	}
	_, err := mergeCase{own: required(terms("a")...), layers: []string{"merge: {" + required(terms("b")...) + "}"}}.merge(t)
	if _, ok := errors.AsType[*placement.TooManyTermsError](err); !ok {
		t.Errorf("error = %v, want a TooManyTermsError", err)
	}
}

func TestEquivalentIgnoresOrderAndForm(t *testing.T) {
	term := func(rest string) *corev1.PodSpec {
		return new(fromYAML[corev1.PodSpec](t, "affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: HOST, "+rest+"}]}}"))
	}
	template := term("labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [hash]")
	stored := term("labelSelector: {matchExpressions: [" + in("hash", "abc") + ", " + in("app", "web") + "]}")
	stored.Tolerations = []corev1.Toleration{injectedUnreachable}
	if !placement.Equivalent(template, stored, map[string]string{"hash": "abc"}) {
		t.Error("a pod differs from its own template")
	}
	if placement.Equivalent(template, stored, map[string]string{"hash": "other"}) {
		t.Error("a selector on another revision counts as the same rule")
	}
}

// Rules are compared field by field, for speed. A newer k8s.io/api that adds a
// field needs it added in identical.go, equivalent.go and validate.go.
func TestKubernetesTypesHaveNoFieldsThatWeMiss(t *testing.T) {
	for typ, want := range map[reflect.Type]int{
		reflect.TypeFor[corev1.Affinity]():                 3,
		reflect.TypeFor[corev1.NodeAffinity]():             2,
		reflect.TypeFor[corev1.NodeSelectorTerm]():         2,
		reflect.TypeFor[corev1.PodAffinity]():              2,
		reflect.TypeFor[corev1.PodAffinityTerm]():          6,
		reflect.TypeFor[corev1.Toleration]():               5,
		reflect.TypeFor[corev1.TopologySpreadConstraint](): 8,
		reflect.TypeFor[metav1.LabelSelector]():            2,
	} {
		if got := typ.NumField(); got != want {
			t.Errorf("%s has %d fields, want %d", typ, got, want)
		}
	}
}
