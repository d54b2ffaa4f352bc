package lint

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// maxCompared bounds the pod sets that one selector is compared with in search of
// a likeness, so that a namespace of thousands of workloads takes linear time.
const maxCompared = 64

// Options narrow a Run and tell it what the workloads do not hold.
type Options struct {
	// Only, if set, picks the workloads to report on.
	Only func(*workload.Workload) bool
	// Unknown has the keys of each workload's manifest that the API has no field for.
	Unknown map[workload.Ref][]manifest.UnknownField
	// Budgets are those to report on even if they cover none of the workloads.
	Budgets []cluster.Budget
	// Ignore lists the rules whose findings are accepted for every object.
	Ignore []*Rule
}

// Run checks the static rules on workloads that are to be created in c, or that
// run there, and on the budgets and autoscalers in c that concern them.
func Run(c *cluster.Cluster, workloads []*workload.Workload, opts Options) []Finding {
	w := newWorld(c, workloads, opts)
	shared := &sharedPass{world: w, judged: map[workload.Ref]*workload.Workload{}}
	var findings []Finding
	for _, subject := range workloads {
		if opts.Only == nil || opts.Only(subject) {
			shared.judged[subject.Ref] = subject
			findings = append(findings, w.check(subject)...)
		}
	}
	shared.indexBudgets()
	for _, shared.rule = range Rules {
		if shared.rule.checkShared != nil {
			shared.rule.checkShared(shared)
		}
	}
	return append(findings, shared.findings...)
}

// Subject returns the name that findings give a workload, which is its
// generateName if it has no other.
func Subject(w *workload.Workload) workload.Ref {
	ref := w.Ref
	ref.Name = cmp.Or(ref.Name, w.GenerateName)
	return ref
}

// A world is everything that rules look things up in.
type world struct {
	opts        Options
	cluster     *cluster.Cluster
	pods        *podIndex
	nodes       *nodeIndex
	existing    map[workload.Ref]*workload.Workload
	autoscalers map[workload.Ref]cluster.Autoscaler
	claims      map[[2]string]*corev1.PersistentVolumeClaim
	claimants   map[[2]string][]*workload.Workload
	volumes     map[string]*corev1.PersistentVolume
	classes     map[class]bool
}

func newWorld(c *cluster.Cluster, workloads []*workload.Workload, opts Options) *world {
	w := &world{
		opts: opts, cluster: c, pods: indexPods(c, workloads), nodes: indexNodes(c), classes: indexClasses(c),
		existing:    map[workload.Ref]*workload.Workload{},
		autoscalers: map[workload.Ref]cluster.Autoscaler{},
		claims:      map[[2]string]*corev1.PersistentVolumeClaim{},
		claimants:   map[[2]string][]*workload.Workload{},
		volumes:     map[string]*corev1.PersistentVolume{},
	}
	for _, running := range c.Workloads {
		w.existing[running.Ref] = running
	}
	for _, a := range c.Autoscalers {
		if validBounds(a) {
			w.autoscalers[scaleTarget(a)] = a
		}
	}
	for _, claim := range c.Claims {
		w.claims[[2]string{claim.Namespace, claim.Name}] = claim
	}
	for _, claimant := range slices.Concat(workloads, c.Workloads) {
		for _, v := range claimant.Template.Spec.Volumes {
			if v.PersistentVolumeClaim != nil {
				key := [2]string{claimant.Namespace, v.PersistentVolumeClaim.ClaimName}
				w.claimants[key] = append(w.claimants[key], claimant)
			}
		}
	}
	for _, volume := range c.Volumes {
		w.volumes[volume.Name] = volume
	}
	return w
}

func scaleTarget(a cluster.Autoscaler) workload.Ref {
	return workload.Ref{Kind: workload.Kind(a.Spec.ScaleTargetRef.Kind), Namespace: a.Namespace, Name: a.Spec.ScaleTargetRef.Name}
}

// sees reports whether the objects of a resource in a namespace are known, as
// against assumed or hidden.
func (w *world) sees(resource, namespace string) bool {
	return w.cluster.Source != cluster.Assumed && !w.cluster.Hides(resource, namespace)
}

func (w *world) knowsNodes() bool { return w.sees("nodes", "") && len(w.nodes.all) > 0 }

// A size is how many replicas a workload can have.
type size struct{ Least, Start, Most int }

func (w *world) sizeOf(subject *workload.Workload) size {
	replicas := subject.Replicas
	if running := w.existing[subject.Ref]; replicas == nil && running != nil {
		replicas = running.Replicas
	}
	start := int(valueOr(replicas, 1))
	a, scaled := w.autoscalers[subject.Ref]
	if !scaled || start == 0 { // an autoscaler leaves a workload at zero alone
		return size{start, start, start}
	}
	least, most := int(valueOr(a.Spec.MinReplicas, 1)), int(a.Spec.MaxReplicas)
	return size{least, max(least, min(start, most)), most}
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

func (w *world) check(subject *workload.Workload) []Finding {
	p := &pass{
		world: w, w: subject, spec: &subject.Template.Spec, unknown: w.opts.Unknown[Subject(subject)],
		labels: templateLabels(subject), size: w.sizeOf(subject),
	}
	for _, t := range Terms(subject) {
		own := SelectsOwnPods(subject, t) && w.pods.reaches(subject.Namespace, t, subject.Namespace)
		p.terms = append(p.terms, &term{Term: t, key: *t.Key, selector: *t.Selector, own: own})
	}
	for _, p.rule = range Rules {
		// What a refused workload would have done is beside the point.
		if p.refused && !p.rule.refuses {
			break
		}
		if p.rule.checkWorkload != nil {
			p.rule.checkWorkload(p)
		}
		if p.rule.checkTerm != nil {
			for _, t := range p.terms {
				p.rule.checkTerm(p, t)
			}
		}
	}
	return p.findings
}

// A pass is the check of one workload.
type pass struct {
	*world
	w       *workload.Workload
	spec    *corev1.PodSpec
	unknown []manifest.UnknownField
	labels  podLabels
	size    size
	terms   []*term
	seen    *nodeView

	rule     *Rule
	findings []Finding
	refused  bool
}

// report records a finding about the setting at scope, unless an earlier one
// about that setting is at least as severe. Field defaults to scope.
func (p *pass) report(scope source.Path, f Finding) {
	f.Rule, f.Severity = p.rule, cmp.Or(f.Severity, p.rule.Severity)
	f.Subject, f.Workload, f.Scope = Subject(p.w), p.w, scope
	if f.Field == nil {
		f.Field = scope
	}
	if f.At == (source.Position{}) {
		f.At = p.w.Locate(f.Field)
	}
	// A user who accepts a refusal knows better, as that a class does exist.
	refused := (f.Refused || p.rule.refuses) && !f.Ignored(p.opts.Ignore)
	p.refused = p.refused || refused
	covers := func(earlier Finding) bool { return scope.HasPrefix(earlier.Scope) }
	if slices.ContainsFunc(p.findings, func(e Finding) bool { return covers(e) && e.Severity >= f.Severity }) {
		if refused {
			p.findings[slices.IndexFunc(p.findings, covers)].Refused = true
		}
		return
	}
	f.Refused = refused
	p.findings = append(slices.DeleteFunc(p.findings, covers), f)
}

func (p *pass) view() *nodeView {
	if p.seen == nil {
		p.seen = p.nodes.view(p.spec)
	}
	return p.seen
}

// knowsNodes is false too where no node meets the workload's node rules, which
// leaves nothing to say of the nodes it can use.
func (p *pass) knowsNodes() bool { return p.world.knowsNodes() && len(p.view().usable) > 0 }

// knowsPodsFor reports whether every pod that a term could count is known.
func (p *pass) knowsPodsFor(t *term) bool {
	if t.Pod != nil && (len(t.Pod.Namespaces) > 0 || t.Pod.NamespaceSelector != nil) {
		return p.knowsPods()
	}
	return p.sees("pods", p.w.Namespace)
}

func (p *pass) knowsPods() bool { return p.sees("pods", anyNamespace) }

// inCluster reports whether the workload was read from the cluster, which has
// therefore accepted it.
func (p *pass) inCluster() bool {
	running := p.existing[p.w.Ref]
	return running != nil && p.w.Locate(nil) == running.Locate(nil)
}

// replicated reports whether the workload can have replicas that are worth keeping apart.
func (p *pass) replicated() bool { return p.size.Most > 1 && p.w.Kind != workload.DaemonSet }

// evictable reports whether drains move the workload's pods.
func evictable(kind workload.Kind) bool {
	return kind != workload.DaemonSet && !isJob(kind) && kind != workload.Pod
}

func isJob(kind workload.Kind) bool { return kind == workload.Job || kind == workload.CronJob }

func (p *pass) hasOwnTerm() bool {
	return slices.ContainsFunc(p.terms, func(t *term) bool { return t.own && t.Separates() })
}

// keptApart reports whether something other than one term separates the replicas.
func (p *pass) keptApart(except *term) bool {
	absent := func(t *term) bool { return p.knowsNodes() && p.view().use(t.key).have == 0 }
	isSoftSpread := func(t *term) bool { return t.Kind == Spread && !t.Hard }
	// The scheduler scores no soft constraint on a node that lacks the key of one.
	softSpreadOff := slices.ContainsFunc(p.terms, func(t *term) bool { return isSoftSpread(t) && absent(t) })
	return p.onePerNode() || slices.ContainsFunc(p.terms, func(t *term) bool {
		return t != except && t.own && t.Separates() && !absent(t) && !p.uniform(t) && (!softSpreadOff || !isSoftSpread(t))
	})
}

// onePerNode reports whether a host port, or a request for more than half of any
// node, keeps replicas from sharing one.
func (p *pass) onePerNode() bool {
	for _, c := range p.spec.Containers {
		if slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 || p.spec.HostNetwork }) {
			return true
		}
		for _, asked := range []corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
			for name, amount := range asked {
				if request, ok := c.Resources.Requests[name]; ok {
					amount = request
				}
				if p.knowsNodes() && !amount.IsZero() && 2*amount.AsApproximateFloat64() > p.view().largest(name) {
					return true
				}
			}
		}
	}
	return false
}

// uniform reports whether a term's key has one value on several nodes and is on no others.
func (p *pass) uniform(t *term) bool {
	if !p.knowsNodes() {
		return current(t.key) == corev1.LabelOSStable
	}
	use := p.view().use(t.key)
	return t.key != corev1.LabelHostname && len(use.values) == 1 && use.have > 1 && len(use.lacking) == 0
}

// firstOther returns some other workload's pods that a term counts, or nil.
func (p *pass) firstOther(t *term) *podSet {
	for set := range p.pods.selected(p.w.Namespace, t) {
		if set.owner != p.w.Ref {
			return set
		}
	}
	return nil
}
