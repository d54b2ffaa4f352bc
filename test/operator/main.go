// Command operator is a small operator that gets its placement from kubestow's
// library. With crds/ applied, it runs against the current kubeconfig.
package main

import (
	"context"
	"errors"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/test/operator/api"
)

// defaults apply wherever a WebApp says nothing.
var defaults = v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: v1alpha1.OverNode}, {Over: v1alpha1.OverZone}}}

func main() {
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie()); err != nil {
		log.Fatal(err)
	}
}

func newScheme() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	return s, errors.Join(appsv1.AddToScheme(s), api.AddToScheme(s))
}

func run(ctx context.Context, config *rest.Config) error {
	scheme, err := newScheme()
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{Scheme: scheme, Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(manager).For(&api.WebApp{}).Owns(&appsv1.Deployment{}).
		Complete(&reconciler{Client: manager.GetClient(), defaults: defaults})
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}
