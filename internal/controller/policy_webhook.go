package controller

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/controller/inventory"
)

const (
	// previewTimeout is well within the webhook's, so that a slow preview costs only its warnings.
	previewTimeout = 5 * time.Second
	maxWarnings    = 5
)

// policyWebhook refuses invalid policies, and warns of what valid ones would break.
type policyWebhook struct {
	inventory *inventory.Inventory
	excluded  []string
	turns     *semaphore.Weighted
}

func (h *policyWebhook) Handle(ctx context.Context, request admission.Request) admission.Response {
	var object, old v1alpha1.PlacementPolicy // the cluster kind has the same fields
	if err := json.Unmarshal(request.Object.Raw, &object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// Labels and finalizers may change even on a policy that is invalid.
	if json.Unmarshal(request.OldObject.Raw, &old) == nil && reflect.DeepEqual(object.Spec, old.Spec) {
		return admission.Allowed("")
	}
	candidate := inventory.NewPolicy(&object)
	if candidate.Invalid != nil {
		return admission.Denied(candidate.Invalid.Error())
	}

	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	var warnings []string
	if h.turns.Acquire(ctx, 1) == nil {
		defer h.turns.Release(1)
		warnings = h.preview(ctx, candidate)
	}
	if ctx.Err() != nil {
		warnings = append(warnings, "there was no time to check every workload: see the policy's status")
	}
	return admission.Allowed("").WithWarnings(warnings...)
}

// preview works out the candidate's status ahead of time, and words the bad news.
func (h *policyWebhook) preview(ctx context.Context, candidate *inventory.Policy) (warnings []string) {
	others := slices.DeleteFunc(slices.Clone(h.inventory.Policies().All), func(p *inventory.Policy) bool { return p.Key() == candidate.Key() })
	surveyor := surveyor{inventory: h.inventory, policies: inventory.NewPolicies(append(others, candidate)).Set, excluded: h.excluded}
	ledger := newLedger([]*inventory.Policy{candidate})
	for ref := range h.inventory.Workloads() {
		if ctx.Err() != nil {
			return nil
		}
		if inScope(candidate, ref.Namespace) {
			ledger.post(ref, surveyor.survey(ref), true)
		}
	}

	account := ledger.accounts[candidate.Key()]
	trial := surveyor.newTrial(candidate.Compiled, account.due(1))
	for _, fit := range trial.run(ctx, newGround(h.inventory, trial)) {
		if fit.verdict.Hangs() {
			warnings = append(warnings, clip(fit.why))
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(account.problems), compareRefs) {
		warnings = append(warnings, clip("in "+ref.Namespace+", "+account.problems[ref].message))
	}
	if len(warnings) > maxWarnings {
		warnings[maxWarnings-1] += andOthers(len(warnings) - maxWarnings)
		warnings = warnings[:maxWarnings]
	}
	return warnings
}

func inScope(p *inventory.Policy, namespace string) bool {
	if p.Namespace != "" {
		return namespace == p.Namespace
	}
	return p.Spec.Match == nil || p.Spec.Match.Namespaces == nil || slices.Contains(p.Spec.Match.Namespaces, namespace)
}
