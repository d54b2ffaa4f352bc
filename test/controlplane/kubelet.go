package controlplane

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// A Hold picks the pods that the kubelets keep waiting. It is called from other
// goroutines.
type Hold func(*corev1.Pod) bool

// AllPods holds every pod.
func AllPods(*corev1.Pod) bool { return true }

// HoldReadiness keeps the chosen pods from starting once they are bound, in place of
// any earlier choice; nil releases all. MarkReady lets a single one through.
func (c *Cluster) HoldReadiness(hold Hold) { c.kubelets.set(&c.kubelets.readiness, hold) }

// HoldTermination keeps the chosen pods on their nodes once they are deleted, in
// place of any earlier choice; nil releases all. Remove lets a single one through.
func (c *Cluster) HoldTermination(hold Hold) { c.kubelets.set(&c.kubelets.termination, hold) }

// MarkReady makes a bound pod Running and Ready.
func (c *Cluster) MarkReady(t testing.TB, pod *corev1.Pod) {
	t.Helper()
	must(t, c.kubelets.markReady(t.Context(), pod))
}

// Remove deletes a pod with no grace period, which also ends its termination.
func (c *Cluster) Remove(t testing.TB, pod *corev1.Pod) {
	t.Helper()
	must(t, c.kubelets.remove(t.Context(), pod))
}

// kubelets stands in for all kubelets: bound pods start and deleted pods stop, at
// once. No pod ever finishes by itself.
type kubelets struct {
	client kubernetes.Interface
	pods   cache.Store
	queue  workqueue.TypedDelayingInterface[string]

	mu                     sync.Mutex
	readiness, termination Hold
}

func startKubelets(ctx context.Context, t testing.TB, client kubernetes.Interface) *kubelets {
	t.Helper()
	informer := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0, nil,
		func(o *metav1.ListOptions) { o.FieldSelector = "spec.nodeName!=" })
	k := &kubelets{client: client, pods: informer.GetStore(), queue: workqueue.NewTypedDelayingQueue[string]()}
	enqueue := func(pod any) { k.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, pod any) { enqueue(pod) },
	})
	must(t, err)
	go informer.RunWithContext(ctx)
	for range 4 {
		go k.work(ctx)
	}
	context.AfterFunc(ctx, k.queue.ShutDown)
	return k
}

func (k *kubelets) set(which *Hold, hold Hold) {
	k.mu.Lock()
	*which = hold
	k.mu.Unlock()
	for _, key := range k.pods.ListKeys() {
		k.queue.Add(key)
	}
}

func (k *kubelets) work(ctx context.Context) {
	for {
		key, shutDown := k.queue.Get()
		if shutDown {
			return
		}
		if pod, exists, _ := k.pods.GetByKey(key); exists && k.sync(ctx, pod.(*corev1.Pod)) != nil {
			k.queue.AddAfter(key, 100*time.Millisecond)
		}
		k.queue.Done(key)
	}
}

func (k *kubelets) sync(ctx context.Context, pod *corev1.Pod) error {
	k.mu.Lock()
	readiness, termination := k.readiness, k.termination
	k.mu.Unlock()
	switch {
	case pod.DeletionTimestamp != nil:
		if termination == nil || !termination(pod) {
			return k.remove(ctx, pod)
		}
	case pod.Status.Phase == corev1.PodPending:
		if readiness == nil || !readiness(pod) {
			return k.markReady(ctx, pod)
		}
	}
	return nil
}

func (k *kubelets) markReady(ctx context.Context, pod *corev1.Pod) error {
	// The uid keeps the patch off a StatefulSet's next pod of the same name.
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "status": {"phase": "Running", "startTime": %[2]q,
		"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": %[2]q}]}}`,
		pod.UID, time.Now().Format(time.RFC3339))
	_, err := k.client.CoreV1().Pods(pod.Namespace).
		Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func (k *kubelets) remove(ctx context.Context, pod *corev1.Pod) error {
	return ignoreGone(k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, deleteNow(pod.UID)))
}

func deleteNow(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      &metav1.Preconditions{UID: &uid},
		PropagationPolicy:  new(metav1.DeletePropagationBackground),
	}
}

// ignoreGone drops the errors of deleting what has gone or been replaced.
func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
