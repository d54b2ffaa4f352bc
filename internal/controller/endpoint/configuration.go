package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/workload"
)

// The paths of the two webhooks.
const (
	PodPath    = "/place-pod"
	PolicyPath = "/validate-policy"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedBySelf  = "kubestow-controller"
)

// Register points the API server at a controller that runs outside the cluster. It
// refuses to take over from one that runs inside. The function it returns deletes
// the configurations, unless they came from the chart.
func Register(ctx context.Context, c client.Client, namespace string, base *url.URL, excluded []string) (unregister func(context.Context) error, err error) {
	// The Secret and the Lease need the namespace. Whoever may not create it must find it there.
	err = c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	if client.IgnoreAlreadyExists(err) != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	var own []client.Object
	for _, wanted := range configurations(base, excluded) {
		isOwn, err := register(ctx, c, wanted)
		if err != nil {
			return nil, fmt.Errorf("registering the webhooks: %w", err)
		}
		if isOwn {
			own = append(own, wanted)
		}
	}
	return func(ctx context.Context) (err error) {
		for _, configuration := range own {
			err = errors.Join(err, client.IgnoreNotFound(c.Delete(ctx, configuration)))
		}
		return err
	}, nil
}

func register(ctx context.Context, c client.Client, wanted client.Object) (isOwn bool, err error) {
	existing := reflect.New(reflect.TypeOf(wanted).Elem()).Interface().(client.Object)
	err = c.Get(ctx, client.ObjectKeyFromObject(wanted), existing)
	switch {
	case apierrors.IsNotFound(err):
		return true, c.Create(ctx, wanted)
	case err != nil:
		return false, err
	case existing.GetLabels()[managedByLabel] == managedBySelf:
		wanted.SetResourceVersion(existing.GetResourceVersion())
		return true, c.Update(ctx, wanted)
	}
	for _, config := range clientConfigs(existing) {
		if config.Service != nil {
			return false, fmt.Errorf("kubestow is installed in namespace %s: uninstall it before running another from outside", config.Service.Namespace)
		}
	}
	return false, patchClientConfigs(ctx, c, existing, func(config *admissionregistrationv1.WebhookClientConfig) {
		config.URL = clientConfigs(wanted)[0].URL
	})
}

// configurations returns what the chart's webhooks.yaml gives, with URLs for its
// Service. A test holds the two together.
func configurations(base *url.URL, excluded []string) []client.Object {
	metadata := func() metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: Name, Labels: map[string]string{managedByLabel: managedBySelf}}
	}
	at := func(path string) admissionregistrationv1.WebhookClientConfig {
		return admissionregistrationv1.WebhookClientConfig{URL: new(base.JoinPath(path).String())}
	}
	pods := admissionregistrationv1.MutatingWebhook{
		Name:                    "pods.kubestow.dev",
		ClientConfig:            at(PodPath),
		AdmissionReviewVersions: []string{"v1"},
		Rules: []admissionregistrationv1.RuleWithOperations{{
			Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create},
			Rule: admissionregistrationv1.Rule{
				APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
				Scope: new(admissionregistrationv1.NamespacedScope),
			},
		}},
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: slices.Compact(slices.Sorted(slices.Values(excluded))),
		}}},
		ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: workload.DaemonGenerationLabel, Operator: metav1.LabelSelectorOpDoesNotExist},
		}},
		FailurePolicy:      new(admissionregistrationv1.Ignore),
		TimeoutSeconds:     new(int32(3)),
		ReinvocationPolicy: new(admissionregistrationv1.NeverReinvocationPolicy),
		SideEffects:        new(admissionregistrationv1.SideEffectClassNoneOnDryRun),
	}
	policies := admissionregistrationv1.ValidatingWebhook{
		Name:                    "policies.kubestow.dev",
		ClientConfig:            at(PolicyPath),
		AdmissionReviewVersions: []string{"v1"},
		Rules: []admissionregistrationv1.RuleWithOperations{{
			Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create, admissionregistrationv1.Update},
			Rule: admissionregistrationv1.Rule{
				APIGroups: []string{v1alpha1.GroupVersion.Group}, APIVersions: []string{v1alpha1.GroupVersion.Version},
				Resources: []string{"placementpolicies", "clusterplacementpolicies"},
			},
		}},
		FailurePolicy:  new(admissionregistrationv1.Ignore),
		TimeoutSeconds: new(int32(10)),
		SideEffects:    new(admissionregistrationv1.SideEffectClassNone),
	}
	return []client.Object{
		&admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: metadata(), Webhooks: []admissionregistrationv1.MutatingWebhook{pods}},
		&admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metadata(), Webhooks: []admissionregistrationv1.ValidatingWebhook{policies}},
	}
}

func clientConfigs(configuration client.Object) (configs []*admissionregistrationv1.WebhookClientConfig) {
	switch c := configuration.(type) {
	case *admissionregistrationv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			configs = append(configs, &c.Webhooks[i].ClientConfig)
		}
	case *admissionregistrationv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			configs = append(configs, &c.Webhooks[i].ClientConfig)
		}
	}
	return configs
}

// patchClientConfigs writes only what change changes, so that the chart stays the
// owner of every other field.
func patchClientConfigs(ctx context.Context, c client.Client, configuration client.Object, change func(*admissionregistrationv1.WebhookClientConfig)) error {
	before := configuration.DeepCopyObject().(client.Object)
	for _, config := range clientConfigs(configuration) {
		change(config)
	}
	if equality.Semantic.DeepEqual(before, configuration) {
		return nil
	}
	return c.Patch(ctx, configuration, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}))
}
