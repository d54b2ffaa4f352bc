package proof

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

// admissionObjects are in every cluster of TestPlugins, and on the API server that
// turns templates into the pods which the real scheduler sees.
const admissionObjects = `---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: sales}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: limited, labels: {team: sales}}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: limited}
spec: {limits: [{type: Container, defaultRequest: {cpu: 150m}, default: {cpu: "1", memory: 1Gi}}]}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 200m, memory: 120Mi}}
scheduling: {nodeSelector: {pool: x}, tolerations: [{key: infra, operator: Exists}]}
`

func TestPlugins(t *testing.T) {
	c := controlplane.Shared(t)
	c.Apply(t, admissionObjects)
	o, reached, namespaces := newOracle(t, c.Client), tally{}, list(t, c, "namespaces")
	for seed := *firstSeed; seed < *firstSeed+*clusters; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			b := &bench{T: t, dice: newDice(seed), cluster: c, oracle: o, reached: reached, objects: slices.Clone(namespaces)}
			b.setUp()
			for range 6 {
				b.step()
			}
		})
	}
	reached.log(t)
	for f := scheduler.FilterNodeName; f <= scheduler.FilterRepelled; f++ {
		reached.require(t, "clusters", "refusals: "+f.String())
	}
	for field := range reflect.TypeFor[scheduler.Score]().Fields() {
		reached.require(t, "clusters", "unequal scores: "+field.Name)
	}
	reached.require(t, "clusters", "unequal scores: built-in spread", "nodes that share a cell", "terminating pods", "cordoned nodes", "lost zones")
}

// A bench keeps one cluster in two forms: as objects, and as a layout of the model.
type bench struct {
	*testing.T
	dice
	cluster *controlplane.Cluster
	oracle  *oracle
	reached tally

	// objects has all but the pods.
	objects []runtime.Object
	nodes   []*corev1.Node
	pods    []*corev1.Pod

	// kinds are the pods that the view follows, by slot. cells has one for each node.
	kinds []podKind
	view  *scheduler.View
	cells []scheduler.Cell
}

// A podKind is a template, and the pod that the API server makes of it.
type podKind struct {
	scheduler.Template
	admitted *corev1.Pod
}

func (b *bench) setUp() {
	b.nodes = b.oddNodes()
	b.objects = slices.Concat(b.objects, b.services(), b.storage(namesOf(b.nodes)))
	for _, node := range b.nodes {
		b.objects = append(b.objects, node)
	}
	for i := range b.IntN(4) {
		resident := b.drawKind("resident-"+strconv.Itoa(i), false)
		for range b.between(1, 5) {
			b.addPod(resident, b.IntN(len(b.nodes)), scheduler.Running)
		}
	}
	file := toYAML(b.objects...) + admissionObjects + toYAML(b.pods...)
	model := scheduler.New(checktest.Load(b, "", file).Cluster)

	scope := scheduler.Scope{MostPods: 20}
	for slot := range b.between(1, 3) {
		kind := b.drawKind("followed-"+strconv.Itoa(slot), true)
		pod := model.NewPod(kind.Template)
		if pod.Refused != "" {
			b.Fatalf("the API server accepts a pod that the model refuses: %s\n%s", pod.Refused, toYAML(kind.admitted))
		}
		if pod.Unmodelled != "" {
			b.reached["pods that the model declines"]++
			continue
		}
		b.kinds, scope.Pods = append(b.kinds, kind), append(scope.Pods, pod)
	}
	if len(b.kinds) == 0 {
		return
	}
	number := func(node int) int {
		n, _ := model.NodeNamed(b.nodes[node].Name)
		return n
	}
	for range b.IntN(7) {
		slot, node := b.IntN(len(b.kinds)), b.IntN(len(b.nodes))
		status := pick(b.dice, scheduler.Running, scheduler.Running, scheduler.Doomed, scheduler.Terminating)
		if b.addPod(b.kinds[slot], node, status) {
			scope.Placed = append(scope.Placed, scheduler.Placed{Slot: slot, Node: number(node), Status: status})
		}
	}
	b.view = model.NewView(scope)
	for node := range b.nodes {
		class := b.view.ClassOf(number(node))
		b.cells = append(b.cells, scheduler.Cell{Class: class, Load: b.view.Classes[class].Start, Nodes: 1})
	}
}

// drawKind draws templates until the API server accepts one.
func (b *bench) drawKind(name string, isFollowed bool) podKind {
	namespace := pick(b.dice, "default", "default", "default", "default", "shop", "limited")
	kind := podKind{Template: scheduler.Template{
		Owner:  workload.Ref{Kind: pick(b.dice, workload.ReplicaSet, workload.StatefulSet, workload.Job), Namespace: namespace, Name: name},
		Labels: b.podLabels(),
	}}
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name)}
	owner := metav1.NewControllerRef(&meta, appsv1.SchemeGroupVersion.WithKind(string(kind.Owner.Kind)))
	if isFollowed && kind.Owner.Kind != workload.Job {
		kind.Siblings = pick(b.dice, appSelector(kind.Labels["app"]), &metav1.LabelSelector{MatchLabels: kind.Labels})
		if kind.Owner.Kind == workload.ReplicaSet {
			b.objects = append(b.objects, &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Selector: kind.Siblings}})
		} else {
			b.objects = append(b.objects, &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: kind.Siblings}})
		}
	}
	var claims []string
	if namespace == "default" {
		claims = append([]string{localClaim, provisionedClaim}, boundClaims...)
	}
	for {
		kind.Spec = b.podSpec(namesOf(b.nodes), claims)
		if isFollowed && b.chance(5) {
			// A kubelet waits for a volume that it cannot mount; it does not refuse the pod.
			kind.Spec.NodeName, kind.Spec.Volumes = pick(b.dice, b.nodes...).Name, nil
		}
		var err error
		kind.admitted, err = b.cluster.Client.CoreV1().Pods(namespace).Create(b.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: kind.Labels, OwnerReferences: []metav1.OwnerReference{*owner}},
			Spec:       *kind.Spec,
		}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !apierrors.IsInvalid(err) {
			must(b, err)
			kind.admitted.ManagedFields = nil
			return kind
		}
	}
}

// addPod binds a pod among the objects, unless that would bind a claim as well.
func (b *bench) addPod(kind podKind, node int, status scheduler.Status) bool {
	if slices.ContainsFunc(kind.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == localClaim || v.Name == provisionedClaim }) {
		return false
	}
	pod := new(*kind.admitted)
	pod.Name += "-" + strconv.Itoa(b.IntN(1<<30))
	pod.UID, pod.Spec.NodeName = types.UID(pod.Name), b.nodes[node].Name
	if status == scheduler.Terminating {
		pod.DeletionTimestamp = new(metav1.Now())
		b.reached["terminating pods"]++
	}
	b.pods = append(b.pods, pod)
	return true
}

// step compares the rulings on one pod, and then changes the cluster.
func (b *bench) step() {
	if len(b.kinds) == 0 {
		return
	}
	slot := b.IntN(len(b.kinds))
	rulings := b.compare(slot)
	for _, node := range b.Perm(len(b.nodes)) {
		if rulings[b.nodes[node].Name].Fits && b.addPod(b.kinds[slot], node, scheduler.Running) {
			b.cells[node].Load = b.view.Bind(slot, b.cells[node].Load, b.cells)
			break
		}
	}
	switch node := b.IntN(len(b.nodes)); {
	case b.cells[node].Condition != scheduler.Healthy:
	case b.chance(8):
		controlplane.MarkCordoned(b.nodes[node])
		b.cells[node].Condition = scheduler.Cordoned
		b.reached["cordoned nodes"]++
	case b.chance(6) && !slices.ContainsFunc(b.cells, func(c scheduler.Cell) bool { return c.Condition != scheduler.Healthy }):
		b.loseZone(pick(b.dice, zones...))
	}
}

func (b *bench) loseZone(zone string) {
	for i, node := range b.nodes {
		if node.Labels[zoneKey] == zone {
			controlplane.MarkUnreachable(node)
			b.cells[i].Condition, b.cells[i].Load = scheduler.Unreachable, b.view.Empty()
			b.pods = slices.DeleteFunc(b.pods, func(p *corev1.Pod) bool { return p.Spec.NodeName == node.Name })
			b.reached["lost zones"]++
		}
	}
}

func (b *bench) compare(slot int) map[string]*ruling {
	objects, pod := slices.Clone(b.objects), b.kinds[slot].admitted
	for _, p := range b.pods {
		objects = append(objects, p)
	}
	b.oracle.load(b.T, objects)
	want, got := b.oracle.rule(b.T, pod), b.modelRulings(slot)
	for node, r := range want {
		if !r.Fits && r.Filter == 0 {
			got[node].Filter = 0
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		b.Fatalf("rulings differ (-kube-scheduler +model):\n%s\n# the pod\n%s# the cluster\n%s%s", diff, toYAML(pod), toYAML(objects...), admissionObjects)
	}
	b.count(pod, want)
	return want
}

// modelRulings merges the nodes into as few cells as it can, as a search would.
func (b *bench) modelRulings(slot int) map[string]*ruling {
	var cells []scheduler.Cell
	cellOf := make([]int, len(b.cells))
	for node, cell := range b.cells {
		i := slices.IndexFunc(cells, func(c scheduler.Cell) bool { return scheduler.CompareCells(c, cell) == 0 })
		if i < 0 {
			i, cells = len(cells), append(cells, cell)
		} else {
			cells[i].Nodes++
			b.reached["nodes that share a cell"]++
		}
		cellOf[node] = i
	}
	refusals := slices.Clone(b.view.Filter(slot, cells))
	scores := slices.Clone(b.view.Scores(slot, cells))
	best := b.view.Best(slot, cells)
	fitting := 0
	for _, i := range cellOf {
		if refusals[i].Filter == 0 {
			fitting++
		}
	}
	rulings := map[string]*ruling{}
	for node, i := range cellOf {
		r := &ruling{Fits: refusals[i].Filter == 0, Filter: refusals[i].Filter, Best: slices.Contains(best, i)}
		if r.Fits && fitting > 1 {
			r.Score, r.Total = scores[i], scores[i].Total()
		}
		rulings[b.nodes[node].Name] = r
	}
	return rulings
}

// count notes which filters refused a node, and which scores told two nodes apart.
func (b *bench) count(pod *corev1.Pod, rulings map[string]*ruling) {
	b.reached["comparisons"]++
	b.reached["comparisons of one node"] += len(rulings)
	var scores []reflect.Value
	for _, r := range rulings {
		if r.Fits {
			scores = append(scores, reflect.ValueOf(r.Score))
		} else if r.Filter != 0 {
			b.reached["refusals: "+r.Filter.String()]++
		}
	}
	for field := range reflect.TypeFor[scheduler.Score]().Fields() {
		differs := func(s reflect.Value) bool {
			return !s.FieldByIndex(field.Index).Equal(scores[0].FieldByIndex(field.Index))
		}
		if name := field.Name; slices.ContainsFunc(scores, differs) {
			if len(pod.Spec.TopologySpreadConstraints) == 0 {
				name = strings.Replace(name, "Spread", "built-in spread", 1)
			}
			b.reached["unequal scores: "+name]++
		}
	}
}
