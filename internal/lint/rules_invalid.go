package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// A fault is a field that the API server refuses. Its reason continues the field's name.
type fault struct {
	field  source.Path
	reason string
}

func (f fault) String() string { return fmt.Sprintf("%s %s.", f.field, f.reason) }

const (
	refusedTitle     = "would be refused by the API server"
	podsRefusedTitle = "would have its pods refused by the API server"
)

// InvalidPlacement reports placement fields that fail the API server's validation.
var InvalidPlacement = &Rule{
	Name:     "invalid-placement",
	Severity: Error,
	Summary:  "The API server refuses a placement field",
	Doc: `A nodeSelector, affinity, toleration or spread constraint fails validation: an
empty topologyKey, a weight outside 1 to 100, minDomains with ScheduleAnyway, and so
on. Some faults, such as a key in both matchLabelKeys and labelSelector, pass on the
workload and are refused on each of its pods, where only an event tells of it.`,
	Remedy:  "Correct the field as the finding says.",
	refuses: true,
	checkWorkload: func(p *pass) {
		if p.inCluster() && p.w.Kind == workload.Pod {
			return // its matchLabelKeys have been merged into its selectors
		}
		labels := maps.Clone(p.w.Template.Labels)
		for _, key := range p.labels.stamped {
			if labels != nil {
				labels[key] = ""
			}
		}
		path := p.w.PodSpecPath()
		onWorkload, onPods := placement.Validate(p.spec, labels, field.NewPath(path[0], path[1:]...))
		for i, err := range slices.Concat(onWorkload, onPods) {
			at := source.ParsePath(err.Field)
			f := Finding{Field: at, Title: refusedTitle, Detail: fmt.Sprintf("%s: %s.", at[len(path):], err.ErrorBody()), Help: "correct " + lastKey(at)}
			if i >= len(onWorkload) {
				f.Title = podsRefusedTitle
			}
			p.report(listItem(at), f)
		}
	},
}

// InvalidWorkload reports the other fields that scenarios depend on.
var InvalidWorkload = &Rule{
	Name:     "invalid-workload",
	Severity: Error,
	Summary:  "The API server refuses a workload's selector, strategy, ports or resources",
	Doc: `The selector is missing or does not match the pod template, a label is malformed,
the update strategy could make no progress, a host port is used twice, or a request
exceeds its limit. Fields that have no bearing on placement are left to other tools.`,
	Remedy:  "Correct the field as the finding says.",
	refuses: true,
	checkWorkload: func(p *pass) {
		if p.inCluster() {
			return
		}
		for _, f := range slices.Concat(validateSelector(p.w), validateStrategy(p.w), validateContainers(p.w)) {
			p.report(f.field, Finding{Title: refusedTitle, Detail: f.String(), Help: "correct " + last(f.field)})
		}
	},
}

func validateSelector(w *workload.Workload) []fault {
	path := source.Path{"spec", "selector"}
	labels := w.TemplatePath().Key("metadata", "labels")
	if faults := invalid(labels, metav1validation.ValidateLabels(w.Template.Labels, nil)); faults != nil {
		return faults
	}
	switch {
	case w.Name == "" && w.GenerateName == "":
		return []fault{{source.Path{"metadata", "name"}, "is required"}}
	case w.Replicas != nil && *w.Replicas < 0:
		return []fault{{source.Path{"spec", "replicas"}, "must not be negative"}}
	case w.Kind == workload.Job || w.Kind == workload.CronJob || w.Kind == workload.Pod:
		return nil
	case w.Selector == nil || len(w.Selector.MatchLabels)+len(w.Selector.MatchExpressions) == 0:
		return []fault{{path, "is required, and must not be empty"}}
	case !(podLabels{fixed: w.Template.Labels}).matches(w.Selector):
		return []fault{{path, "does not match the labels of the pod template"}}
	case len(w.Selector.MatchExpressions) == 0:
		return nil // it holds only labels of the template, which are valid
	}
	return invalid(path, metav1validation.ValidateLabelSelector(w.Selector, metav1validation.LabelSelectorValidationOptions{}, nil))
}

// invalid turns the errors of a validation into one fault at path.
func invalid(path source.Path, errs field.ErrorList) []fault {
	if len(errs) == 0 {
		return nil
	}
	reasons := make([]string, len(errs))
	for i, err := range errs {
		reasons[i] = err.ErrorBody()
	}
	return []fault{{path, "is not valid: " + slices.Min(reasons)}}
}

func validateStrategy(w *workload.Workload) []fault {
	s, path := w.Strategy, w.StrategyPath()
	surge, unavailable := path.Key("maxSurge"), path.Key("maxUnavailable")
	faults := slices.Concat(
		validateAmount(surge, s.MaxSurge, w.Kind == workload.DaemonSet),
		validateAmount(unavailable, s.MaxUnavailable, true))
	require := func(ok bool, field source.Path, reason string) {
		if !ok && len(faults) == 0 {
			faults = append(faults, fault{field, reason})
		}
	}
	typeIs := func(other workload.StrategyType) {
		require(s.Type == "" || s.Type == workload.RollingUpdate || s.Type == other, path[:2].Key("type"), "must be RollingUpdate or "+string(other))
	}
	zero := func(amount *intstr.IntOrString, fallback int32) bool {
		return isZero(valueOr(amount, intstr.FromInt32(fallback)))
	}
	tuned := s.MaxSurge != nil || s.MaxUnavailable != nil || s.Partition != 0
	switch w.Kind {
	case workload.Deployment:
		typeIs(workload.Recreate)
		require(s.Type != workload.Recreate || !tuned, path, "may not be set with the Recreate strategy")
		require(!zero(s.MaxSurge, 1) || !zero(s.MaxUnavailable, 1), unavailable, "may not be 0 when maxSurge is 0")
	case workload.StatefulSet:
		typeIs(workload.OnDelete)
		require(s.Type != workload.OnDelete || !tuned, path, "may not be set with the OnDelete strategy")
		require(!zero(s.MaxUnavailable, 1), unavailable, "may not be 0")
		require(s.Partition >= 0, path.Key("partition"), "must not be negative")
		require(slices.Contains([]appsv1.PodManagementPolicyType{"", appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement}, s.PodManagement),
			source.Path{"spec", "podManagementPolicy"}, "must be OrderedReady or Parallel")
	case workload.DaemonSet:
		if s.Type == workload.OnDelete {
			return nil
		}
		typeIs(workload.OnDelete)
		require(zero(s.MaxSurge, 0) || zero(s.MaxUnavailable, 1), surge, "may be set only with maxUnavailable: 0, which defaults to 1")
		require(!zero(s.MaxSurge, 0) || !zero(s.MaxUnavailable, 1), unavailable, "may not be 0 when maxSurge is 0")
	}
	return faults
}

// validateAmount checks a count or percentage, which may be absent.
func validateAmount(path source.Path, amount *intstr.IntOrString, atMostAll bool) []fault {
	if amount == nil {
		return nil
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, 100, false) // the form is checked below
	switch isText := amount.Type == intstr.String; {
	case isText && len(validation.IsValidPercent(amount.StrVal)) > 0:
		return []fault{{path, "must be a number without quotes, or a percentage such as 25%"}}
	case n < 0:
		return []fault{{path, "must not be negative"}}
	case isText && atMostAll && n > 100:
		return []fault{{path, "must not be more than 100%"}}
	}
	return nil
}

func isZero(amount intstr.IntOrString) bool {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&amount, 100, false) // a malformed amount is reported first
	return n == 0
}

func validateContainers(w *workload.Workload) []fault {
	var faults []fault
	spec := &w.Template.Spec
	taken := map[corev1.ContainerPort]bool{}
	for i, c := range spec.Containers {
		path := func(keys ...string) source.Path { return w.PodSpecPath().Key("containers").Index(i).Key(keys...) }
		for j, port := range c.Ports {
			if spec.HostNetwork && port.HostPort == 0 {
				port.HostPort = port.ContainerPort
			}
			claim := corev1.ContainerPort{HostIP: port.HostIP, HostPort: port.HostPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}
			switch {
			case spec.HostNetwork && port.HostPort != port.ContainerPort:
				faults = append(faults, fault{path("ports").Index(j).Key("hostPort"), "must equal containerPort when hostNetwork is true"})
			case port.HostPort != 0 && taken[claim]:
				faults = append(faults, fault{path("ports").Index(j).Key("hostPort"), fmt.Sprintf("takes port %d a second time", port.HostPort)})
			}
			taken[claim] = true
		}
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Requests)) {
			if reason := checkRequest(name, c.Resources); reason != "" {
				faults = append(faults, fault{path("resources", "requests", string(name)), reason})
			}
		}
	}
	return faults
}

func checkRequest(name corev1.ResourceName, r corev1.ResourceRequirements) string {
	request := r.Requests[name]
	limit, limited := r.Limits[name]
	extended := strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
	switch {
	case request.Sign() < 0:
		return "must not be negative"
	case (extended || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)) && (!limited || request.Cmp(limit) != 0):
		return "needs an equal limit, since this resource cannot be overcommitted"
	case limited && request.Cmp(limit) > 0:
		return "is more than the limit of " + limit.String()
	}
	return ""
}

// InvalidBudget reports a disruption budget that fails validation.
var InvalidBudget = &Rule{
	Name:     "invalid-budget",
	Severity: Error,
	Summary:  "The API server refuses a disruption budget",
	Doc:      `It sets both minAvailable and maxUnavailable, or has a malformed amount or selector.`,
	Remedy:   "Keep one of the two fields, as a number or a percentage up to 100%.",
	checkShared: func(p *sharedPass) {
		for i := range p.cluster.Budgets {
			b := &p.cluster.Budgets[i]
			for _, f := range validateBudget(b) {
				p.report(b, nil, f.field, Finding{Title: refusedTitle, Detail: f.String(), Help: "correct " + last(f.field)})
			}
		}
	},
}

func validateBudget(b *cluster.Budget) []fault {
	spec := source.Path{"spec"}
	if b.Spec.MinAvailable != nil && b.Spec.MaxUnavailable != nil {
		return []fault{{spec.Key("maxUnavailable"), "may not be set together with minAvailable"}}
	}
	return slices.Concat(
		validateAmount(spec.Key("minAvailable"), b.Spec.MinAvailable, true),
		validateAmount(spec.Key("maxUnavailable"), b.Spec.MaxUnavailable, true),
		invalid(spec.Key("selector"), metav1validation.ValidateLabelSelector(b.Spec.Selector, metav1validation.LabelSelectorValidationOptions{}, nil)))
}

// InvalidAutoscaler reports autoscaler bounds that fail validation.
var InvalidAutoscaler = &Rule{
	Name:     "invalid-autoscaler",
	Severity: Error,
	Summary:  "The API server refuses an autoscaler's bounds",
	Doc:      `maxReplicas is missing, or less than minReplicas.`,
	Remedy:   "Set maxReplicas to at least minReplicas, and at least 1.",
	checkShared: func(p *sharedPass) {
		for _, a := range p.cluster.Autoscalers {
			if !validBounds(a) {
				f := fault{source.Path{"spec", "maxReplicas"}, "must be at least 1, and no less than minReplicas"}
				p.add(Finding{
					Subject: workload.Ref{Kind: "HorizontalPodAutoscaler", Namespace: a.Namespace, Name: a.Name},
					At:      source.Locate(a.Source, f.field), Title: refusedTitle, Detail: f.String(), Help: "correct maxReplicas",
				})
			}
		}
	},
}

func validBounds(a cluster.Autoscaler) bool {
	return a.Spec.MaxReplicas >= max(1, valueOr(a.Spec.MinReplicas, 1))
}

// Accepted returns c less the budgets and autoscalers that the API server would refuse.
func Accepted(c *cluster.Cluster) *cluster.Cluster {
	accepted := *c
	accepted.Budgets = slices.DeleteFunc(slices.Clone(c.Budgets), func(b cluster.Budget) bool { return len(validateBudget(&b)) > 0 })
	accepted.Autoscalers = slices.DeleteFunc(slices.Clone(c.Autoscalers), func(a cluster.Autoscaler) bool { return !validBounds(a) })
	return &accepted
}

// MissingClass reports a reference that admission cannot resolve.
var MissingClass = &Rule{
	Name:     "missing-class",
	Severity: Error,
	Summary:  "A PriorityClass or RuntimeClass does not exist",
	Doc: `The workload is accepted and each of its pods is refused, where only an event
tells of it. A class that a running pod uses is taken to exist, as is every class
when no cluster is given. The output of kubectl get is judged only if it lists
classes of that kind.`,
	Remedy:  "Create the class or correct the name. If it does exist, add it to the cluster file.",
	refuses: true,
	checkWorkload: func(p *pass) {
		check := func(c class, resource string, listed int, fieldName string) {
			if c.name == "" || p.classes[c] || !p.sees(resource, "") || listed == 0 && isPartialDump(p.cluster) {
				return
			}
			p.report(p.w.PodSpecPath().Key(fieldName), Finding{
				Title:  podsRefusedTitle,
				Detail: fmt.Sprintf("Neither the input nor the cluster has a %s named %s.", c.kind, c.name),
				Help:   "create the class or correct the name; if it exists, add it to the cluster file",
			})
		}
		check(class{priorityClass, p.spec.PriorityClassName}, "priorityclasses", len(p.cluster.PriorityClasses), "priorityClassName")
		check(class{runtimeClass, valueOr(p.spec.RuntimeClassName, "")}, "runtimeclasses", len(p.cluster.RuntimeClasses), "runtimeClassName")
	},
}

// isPartialDump reports whether c is kubectl's output for the kinds that someone chose to ask for.
func isPartialDump(c *cluster.Cluster) bool {
	return !c.Complete && len(c.Nodes) > 0 && !c.Nodes[0].CreationTimestamp.IsZero()
}

type class struct{ kind, name string }

const priorityClass, runtimeClass = "PriorityClass", "RuntimeClass"

func indexClasses(c *cluster.Cluster) map[class]bool {
	classes := map[class]bool{{priorityClass, "system-cluster-critical"}: true, {priorityClass, "system-node-critical"}: true}
	for _, pc := range c.PriorityClasses {
		classes[class{priorityClass, pc.Name}] = true
	}
	for _, rc := range c.RuntimeClasses {
		classes[class{runtimeClass, rc.Name}] = true
	}
	for _, pod := range c.Pods {
		if name := pod.Spec.PriorityClassName; name != "" {
			classes[class{priorityClass, name}] = true
		}
		if name := pod.Spec.RuntimeClassName; name != nil {
			classes[class{runtimeClass, *name}] = true
		}
	}
	return classes
}
