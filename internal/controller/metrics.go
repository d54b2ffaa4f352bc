package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/controller/endpoint"
	"github.com/kubestow/kubestow/internal/controller/inventory"
)

// An admissionResult is what became of one pod.
type admissionResult string

const (
	placed    admissionResult = "placed"
	unchanged admissionResult = "unchanged"
	skipped   admissionResult = "skipped"  // not kubestow's to change
	conflict  admissionResult = "conflict" // some or all policies could not be applied
	failed    admissionResult = "error"
)

var (
	factory = promauto.With(metrics.Registry)

	admissions = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "kubestow_admissions_total", Help: "Pods that reached the webhook, by result.",
	}, []string{"result"})
	admissionSeconds = factory.NewHistogram(prometheus.HistogramOpts{
		Name: "kubestow_admission_duration_seconds", Help: "Time taken to answer for one pod.",
		Buckets: []float64{.0001, .00025, .0005, .001, .0025, .01, .05, .25, 1, 3},
	})
	surveys = factory.NewCounter(prometheus.CounterOpts{
		Name: "kubestow_workload_evaluations_total", Help: "Times that a workload was evaluated for status.",
	})
	installChecks = factory.NewCounter(prometheus.CounterOpts{
		Name: "kubestow_install_checks_total", Help: "Install checks run for status and for warnings.",
	})

	// These have series on the leader only.
	stalePods = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "kubestow_stale_pods", Help: "Pods with other placement than they would get now.",
	}, nil)
	// Prometheus sets "namespace" to that of the controller.
	policyLabels    = []string{"policy_namespace", "policy"}
	policyStalePods = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "kubestow_policy_stale_pods", Help: "The stalePods of a policy's status.",
	}, policyLabels)
	policyFailing = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "kubestow_policy_condition_false", Help: "1 if a condition of a policy is False, and otherwise 0.",
	}, append([]string{"condition"}, policyLabels...))
)

// startMetrics makes every series of a replica exist before it first changes.
func startMetrics(keeper *endpoint.Keeper) {
	for _, result := range []admissionResult{placed, unchanged, skipped, conflict, failed} {
		admissions.WithLabelValues(string(result))
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "kubestow_certificate_expiry_timestamp_seconds", Help: "When the certificate being served expires; 0 if there is none.",
	}, func() float64 {
		if c := keeper.Certificate(); c != nil {
			return float64(c.Leaf.NotAfter.Unix())
		}
		return 0
	})
}

func setPolicyMetrics(name inventory.PolicyName, status v1alpha1.PolicyStatus) {
	policyStalePods.WithLabelValues(name.Namespace, name.Name).Set(float64(status.StalePods))
	for _, c := range status.Conditions {
		value := 0.0
		if c.Status == metav1.ConditionFalse {
			value = 1
		}
		policyFailing.WithLabelValues(c.Type, name.Namespace, name.Name).Set(value)
	}
}

func forgetPolicyMetrics(name inventory.PolicyName) {
	policyStalePods.DeleteLabelValues(name.Namespace, name.Name)
	policyFailing.DeletePartialMatch(prometheus.Labels{policyLabels[0]: name.Namespace, policyLabels[1]: name.Name})
}

func forgetStatusMetrics() {
	stalePods.Reset()
	policyStalePods.Reset()
	policyFailing.Reset()
}
