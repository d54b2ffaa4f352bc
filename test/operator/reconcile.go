package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/placement"
	"github.com/kubestow/kubestow/test/operator/api"
)

type reconciler struct {
	client.Client
	defaults v1alpha1.Rules
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var app api.WebApp
	if err := r.Get(ctx, request.NamespacedName, &app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	running := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, running, func() error {
		placed, err := placement.Update(deploymentFor(&app), running, app.Spec.Placement, r.defaults)
		if err != nil {
			return err
		}
		running.Spec = placed.Spec
		metav1.SetMetaDataAnnotation(&running.ObjectMeta, placement.RevisionAnnotation, placed.Annotations[placement.RevisionAnnotation])
		return ctrl.SetControllerReference(&app, running, r.Scheme())
	})
	return ctrl.Result{}, err
}

// deploymentFor knows nothing of placement.
func deploymentFor(app *api.WebApp) *appsv1.Deployment {
	labels := map[string]string{"app": app.Name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &app.Spec.Replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name: "app", Image: app.Spec.Image,
					ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(8080)}}},
				}}},
			},
		},
	}
}
