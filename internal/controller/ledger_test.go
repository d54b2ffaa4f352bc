package controller

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
)

func emptyPolicy(name string) *inventory.Policy {
	return inventory.NewPolicy(&v1alpha1.PlacementPolicy{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1}})
}

func deployment(i int) workload.Ref {
	return workload.Ref{Kind: workload.Deployment, Namespace: "shop", Name: fmt.Sprint("web-", i)}
}

func TestALedgerDependsOnlyOnEachWorkloadsLastSurvey(t *testing.T) {
	policies := []*inventory.Policy{emptyPolicy("a"), emptyPolicy("b")}
	rapid.Check(t, func(t *rapid.T) {
		count := func() int32 { return rapid.Int32Range(0, 2).Draw(t, "count") }
		coin := func() bool { return rapid.Bool().Draw(t, "coin") }
		running, last := newLedger(policies), map[workload.Ref]survey{}
		for range 20 {
			ref, s := deployment(int(count())), survey{stalePods: count()}
			for _, p := range policies {
				if coin() {
					*s.of(p.Key()) = standing{matched: coin(), pods: count(), stalePods: count(), binds: coin(), doubtful: coin()}
				}
				if coin() {
					s.of(p.Key()).problem = &problem{reason: reasonConflict, message: ref.String()}
				}
			}
			running.post(ref, s, coin())
			last[ref] = s
		}

		fresh := newLedger(policies)
		for ref, s := range last {
			fresh.post(ref, s, true)
		}
		for _, p := range policies {
			want, got := fresh.accounts[p.Key()].status(p.Status), running.accounts[p.Key()].status(p.Status)
			if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(metav1.Time{})); diff != "" || fresh.stalePods != running.stalePods {
				t.Fatal(diff, fresh.stalePods, running.stalePods)
			}
		}
	})
}

func TestWorkloadsPastTheBoundAreNeverShownAsAPass(t *testing.T) {
	p := emptyPolicy("a")
	l := newLedger([]*inventory.Policy{p})
	for i := range maxChecked + 1 {
		var s survey
		*s.of(p.Key()) = standing{matched: true, pods: 1, stalePods: 1, binds: true, doubtful: true}
		l.post(deployment(i), s, true)
	}
	a := l.accounts[p.Key()]
	for _, ref := range a.due(1) {
		a.fits[ref] = datedFit{fit{verdict: scenario.Completes}, 1}
	}

	if due := a.due(1); len(due) > 0 {
		t.Errorf("%d more checks are due", len(due))
	}
	status := a.status(p.Status)
	if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionSchedulable); c.Status != metav1.ConditionUnknown || c.Reason == reasonChecking {
		t.Errorf("Schedulable = %v, want undecided", c)
	}
	if status.StalePods != maxChecked+1 || len(status.StaleWorkloads) != v1alpha1.MaxStaleWorkloads {
		t.Errorf("%d stale pods in a list of %d", status.StalePods, len(status.StaleWorkloads))
	}
}
