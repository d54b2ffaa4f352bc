package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/workload"
)

const (
	// passInterval is the least time between two passes, in which changes gather.
	passInterval = 500 * time.Millisecond
	// Status gives way to admission: it rests this many times as long as it worked.
	restFactor = 3
	// checkSlice is how long one pass may go on starting install checks.
	checkSlice = 2 * time.Second
	// recheckInterval is how long it takes for room that other pods take or free to count.
	recheckInterval = 2 * time.Minute
)

// A reporter keeps the policies' status. It is one loop rather than a reconciler for
// each policy, because one survey of a workload serves all the policies that match it.
type reporter struct {
	inventory *inventory.Inventory
	excluded  []string
	client    client.Client
	events    events.EventRecorder
	turns     *semaphore.Weighted

	backlog  backlog
	policies *inventory.Policies
	ledger   *ledger
	// epoch counts the changes to the cluster that outdate all fits.
	epoch int
}

// run reports until ctx ends. A reporter runs once.
func (r *reporter) run(ctx context.Context) {
	defer r.inventory.Observe(&r.backlog)()
	defer forgetStatusMetrics()
	recheck := time.NewTicker(recheckInterval)
	defer recheck.Stop()
	for rest := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-recheck.C:
			r.epoch++
		case <-time.After(rest):
		}
		rest = r.pass(ctx)
	}
}

// pass returns how long to rest. A fault in it must not end the process, which also admits pods.
func (r *reporter) pass(ctx context.Context) (rest time.Duration) {
	defer func() {
		if fault := recover(); fault != nil {
			log.FromContext(ctx).Error(fmt.Errorf("panic: %v", fault), "Cannot work out status", "stack", string(debug.Stack()))
			r.policies, rest = nil, recheckInterval // start a new ledger
		}
	}()
	began := time.Now()
	r.count(r.backlog.take())
	r.check(ctx)
	rest = max(passInterval, restFactor*time.Since(began))
	r.write(ctx)
	return rest
}

func (r *reporter) surveyor() surveyor {
	return surveyor{inventory: r.inventory, policies: r.policies.Set, excluded: r.excluded}
}

// count brings the ledger up to date. Any policy can change what the others come to,
// so a change to one starts a new ledger.
func (r *reporter) count(c changes) {
	workloads := maps.Keys(c.workloads)
	if policies := r.inventory.Policies(); policies != r.policies {
		r.policies, r.ledger, workloads = policies, newLedger(policies.All), r.inventory.Workloads()
		r.epoch++ // so that it is never zero, the epoch of what is unchecked
	}
	surveyor := r.surveyor()
	for ref := range workloads {
		r.ledger.post(ref, surveyor.survey(ref), c.workloads[ref])
		surveys.Inc()
	}
	stalePods.WithLabelValues().Set(float64(r.ledger.stalePods))
	for _, name := range c.policies {
		if a := r.ledger.accounts[name]; a != nil {
			a.touched = true
		} else {
			forgetPolicyMetrics(name)
		}
	}
	if c.nodes {
		r.epoch++
	}
}

// check runs the install checks that are due, the most overdue first, for a while.
func (r *reporter) check(ctx context.Context) {
	type job struct {
		*account
		due []workload.Ref
	}
	var jobs []job
	for _, a := range r.ledger.accounts {
		if due := a.due(r.epoch); len(due) > 0 {
			jobs = append(jobs, job{a, due})
		}
	}
	if len(jobs) == 0 || r.turns.Acquire(ctx, 1) != nil {
		return
	}
	defer r.turns.Release(1)
	slices.SortFunc(jobs, func(a, b job) int { return a.fits[a.due[0]].epoch - b.fits[b.due[0]].epoch })
	jobs = jobs[:min(len(jobs), maxTrialWorkloads)]
	trials := make([]trial, len(jobs))
	for i, job := range jobs {
		trials[i] = r.surveyor().newTrial(job.policy.Compiled, job.due)
	}

	ground := newGround(r.inventory, trials...)
	deadline := time.Now().Add(checkSlice)
	for i, job := range jobs {
		for j, fit := range trials[i].run(ctx, ground) {
			job.fits[trials[i].refs[j]], job.touched = datedFit{fit, r.epoch}, true
		}
		if time.Now().After(deadline) {
			return
		}
	}
}

// write stores each status that differs. One that fails is tried again in the next pass.
func (r *reporter) write(ctx context.Context) {
	for name, a := range r.ledger.accounts {
		if !a.touched || ctx.Err() != nil {
			continue
		}
		stored := r.inventory.Policy(name)
		if stored == nil || stored.UID != a.policy.UID || stored.Generation != a.policy.Generation {
			continue // the next pass has a new ledger
		}
		status := a.status(stored.Status)
		setPolicyMetrics(name, status)
		if !equality.Semantic.DeepEqual(status, stored.Status) {
			err := r.store(ctx, stored, status)
			if err != nil {
				if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
					log.FromContext(ctx).Error(err, "Cannot write status", "policy", name)
				}
				continue
			}
			r.announce(stored, status)
		}
		a.touched = false
	}
}

func (r *reporter) store(ctx context.Context, p *inventory.Policy, status v1alpha1.PolicyStatus) error {
	var edits patch
	edits.add("/metadata/resourceVersion", p.ResourceVersion) // a conflict if the cache is behind
	edits.add("/status", status)
	data, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	target := &unstructured.Unstructured{}
	target.SetGroupVersionKind(p.GroupVersionKind())
	target.SetNamespace(p.Namespace)
	target.SetName(p.Name)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return r.client.Status().Patch(ctx, target, client.RawPatch(types.JSONPatchType, data))
}

// announce records an Event when a policy turns invalid or unschedulable. Those for
// the Applied condition come from the webhook, with the pod that they concern.
func (r *reporter) announce(before *inventory.Policy, after v1alpha1.PolicyStatus) {
	for kind, reason := range map[string]string{v1alpha1.ConditionAccepted: "Invalid", v1alpha1.ConditionSchedulable: "Unschedulable"} {
		c := meta.FindStatusCondition(after.Conditions, kind)
		if c.Status == metav1.ConditionFalse && !meta.IsStatusConditionFalse(before.Status.Conditions, kind) {
			r.events.Eventf(referenceTo(before), nil, corev1.EventTypeWarning, reason, "CheckPolicy", "%s", c.Message)
		}
	}
}
