package proof

import (
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubestow/kubestow/test/controlplane"
)

// oddNodes draws nodes with missing labels, taints and images. Many are twins, so that
// the model has classes to form.
func (d dice) oddNodes() []*corev1.Node {
	var nodes []*corev1.Node
	for range d.between(1, 6) {
		shape := d.oddNode()
		for range pick(d, 1, 1, 2, 3) {
			node := shape.DeepCopy()
			node.Name = "node-" + strconv.Itoa(len(nodes)+1)
			if _, ok := node.Labels[hostKey]; ok {
				// A hostname label need be neither the node's name nor unique.
				node.Labels[hostKey] = node.Name
				if d.chance(3) {
					node.Labels[hostKey] = "node-1"
				}
			}
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (d dice) oddNode() *corev1.Node {
	node := controlplane.Node("", pick(d, zones...))
	maps.Copy(node.Labels, map[string]string{rackKey: pick(d, "1", "2", "3", ""), "pool": pick(d, "x", "x", "y"), "generation": pick(d, "1", "2", "3", "new")})
	for _, key := range []string{zoneKey, rackKey, "pool", "generation"} {
		if d.chance(15) {
			delete(node.Labels, key)
		}
	}
	// A node that was never created would be taken as written by hand, and get a hostname.
	node.CreationTimestamp = metav1.Unix(1, 0)
	if d.chance(4) {
		delete(node.Labels, hostKey)
	}
	if d.chance(8) {
		node.Labels[corev1.LabelFailureDomainBetaZone] = pick(d, zones...)
	}
	for _, key := range some(d, 0, pick(d, 0, 1, 2), "infra", "spot") {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: pick(d, "", "yes"), Effect: d.effect()})
	}
	if d.chance(6) {
		controlplane.MarkCordoned(node)
	}
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse(pick(d, "2", "3900m", "8", "16")),
		corev1.ResourceMemory:           resource.MustParse(pick(d, "3Gi", "7500Mi", "16G", "64Gi")),
		corev1.ResourcePods:             resource.MustParse(pick(d, "3", "110", "110", "110")),
		corev1.ResourceEphemeralStorage: resource.MustParse(pick(d, "10Gi", "100Gi")),
	}
	if d.chance(30) {
		node.Status.Allocatable[gpu] = resource.MustParse(pick(d, "0", "1", "4"))
	}
	node.Status.Images = some(d, 0, 2,
		corev1.ContainerImage{Names: []string{"web@sha256:" + strings.Repeat("0", 64), "web:1"}, SizeBytes: 400 << 20},
		corev1.ContainerImage{Names: []string{"db:latest"}, SizeBytes: 2500 << 20},
		corev1.ContainerImage{Names: []string{"registry.invalid:5000/cache:latest"}, SizeBytes: 90 << 20},
		corev1.ContainerImage{Names: []string{"tool:1"}, SizeBytes: 700 << 20})
	return node
}

func (d dice) services() []runtime.Object {
	var services []runtime.Object
	for i := range d.IntN(5) {
		selector := d.podLabels()
		if d.chance(30) {
			delete(selector, "app")
		}
		services = append(services, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: pick(d, "default", "default", "shop"), Name: "service-" + strconv.Itoa(i)},
			Spec:       corev1.ServiceSpec{Selector: selector},
		})
	}
	return services
}

// The claims of the default namespace that wait for their first pod.
const (
	localClaim       = "local"
	provisionedClaim = "provisioned"
)

var boundClaims = []string{"bound-1", "bound-2"}

// storage draws the claims of the default namespace, with their volumes and classes.
func (d dice) storage(nodes []string) []runtime.Object {
	provisioning := waitingClass(provisionedClaim, "disk.example.com")
	if d.chance(70) {
		provisioning.AllowedTopologies = []corev1.TopologySelectorTerm{{
			MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zoneKey, Values: some(d, 1, 2, zones...)}},
		}}
	}
	objects := []runtime.Object{
		provisioning, newClaim(provisionedClaim, provisionedClaim),
		waitingClass(localClaim, noProvisioner), newClaim(localClaim, localClaim),
	}
	for _, node := range some(d, 1, 5, nodes...) {
		for i, size := range some(d, 1, 2, "500Mi", "1Gi", "1500Mi", "4Gi") {
			volume := newVolume(node+"-"+strconv.Itoa(i), localClaim, hostKey, node)
			volume.Spec.Capacity[corev1.ResourceStorage] = resource.MustParse(size)
			objects = append(objects, volume)
		}
	}
	for _, name := range boundClaims {
		volume := pick(d, newVolume(name, "", zoneKey, some(d, 1, 2, zones...)...), newVolume(name, "", hostKey, some(d, 1, 3, nodes...)...))
		if d.chance(50) {
			volume.Spec.NodeAffinity = nil
			volume.Labels = map[string]string{pick(d, zoneKey, corev1.LabelFailureDomainBetaZone): strings.Join(some(d, 1, 2, zones...), "__")}
		}
		claim := newClaim(name, "")
		claim.Spec.AccessModes[0] = pick(d, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
		claim.Spec.VolumeName, claim.Status.Phase = name, corev1.ClaimBound
		claim.Annotations = map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
		volume.Spec.ClaimRef, volume.Status.Phase = &corev1.ObjectReference{Namespace: claim.Namespace, Name: name}, corev1.VolumeBound
		objects = append(objects, volume, claim)
	}
	return objects
}

const noProvisioner = "kubernetes.io/no-provisioner"

func waitingClass(name, provisioner string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: provisioner,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

func newClaim(name, class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}
}

// newVolume returns a free volume for the nodes on which a label has one of some values.
func newVolume(name, class, key string, values ...string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:       class,
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: name}},
			NodeAffinity:           &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{nodesIn(key, values...)}}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
	}
}

func nodesIn(key string, values ...string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}}
}

func namesOf(nodes []*corev1.Node) []string {
	var names []string
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}
