package lint

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// ToleratesCordon reports a toleration that lets a replacement back onto a drained node.
var ToleratesCordon = &Rule{
	Name:     "tolerates-cordon",
	Severity: Warning,
	Summary:  "A toleration defeats drains",
	Doc: `A cordon is the taint node.kubernetes.io/unschedulable:NoSchedule, which a
toleration with no key covers too. An evicted pod's replacement can then be placed
on the node that is being drained, and often is, since that node is now the
emptiest. DaemonSets, Jobs and bare Pods are not reported.`,
	Remedy: "Tolerate the taints you mean by key.",
	checkWorkload: func(p *pass) {
		i := slices.IndexFunc(p.spec.Tolerations, CoversCordon)
		if i < 0 || !evictable(p.w.Kind) {
			return
		}
		p.report(p.w.PodSpecPath().Key("tolerations").Index(i), Finding{
			Title:  "can return to a node that is being drained",
			Detail: "This toleration covers the cordon, so the scheduler may put an evicted pod's replacement on the same node.",
			Help:   "tolerate the taints you mean by key",
		})
	},
}

// CoversCordon reports whether a toleration lets pods onto a cordoned node.
func CoversCordon(t corev1.Toleration) bool {
	return tolerates([]corev1.Toleration{t}, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
}

// ClaimNotShareable reports a one-node volume that pods on two nodes will want.
var ClaimNotShareable = &Rule{
	Name:     "claim-not-shareable",
	Severity: Warning,
	Summary:  "Pods on different nodes can need one ReadWriteOnce volume",
	Doc: `The scheduler does not keep the users of a ReadWriteOnce claim on one node. A
second replica, another workload, or the new pod of an update that keeps the old one
until it is ready, can be placed on another node, where the volume never attaches.
Claims are judged only where the input or the cluster holds them. Volumes that need no
attaching, and pods that are tied to one node, are not reported.`,
	Remedy: "Use `maxUnavailable: 1` or the Recreate strategy, a StatefulSet with volumeClaimTemplates, or ReadWriteMany.",
	checkWorkload: func(p *pass) {
		overlaps := p.w.Kind == workload.Deployment && cmp.Or(p.w.Strategy.Type, workload.RollingUpdate) == workload.RollingUpdate && !mayStopOnlyPod(p.w)
		if p.size.Most == 0 || p.tiedToOneNode() {
			return
		}
		for i, v := range p.spec.Volumes {
			if v.PersistentVolumeClaim == nil || !p.attachesOnce(v.PersistentVolumeClaim.ClaimName) {
				continue
			}
			f := Finding{
				Title:  "can hang on its volume during an update",
				Detail: "The old pod keeps it until the new one is ready, which it cannot be on another node.",
				Help:   "set maxUnavailable: 1, or use the Recreate strategy",
			}
			switch other := p.sharesClaimWith(v.PersistentVolumeClaim.ClaimName); {
			case p.replicated():
				f.Title = "shares a one-node volume between its replicas"
				f.Detail = "Those that are placed on another node cannot attach it."
				f.Help = "use a StatefulSet with volumeClaimTemplates, or a ReadWriteMany volume"
			case other != nil:
				f.Title = "shares a one-node volume with " + other.String()
				f.Detail = "Nothing keeps their pods on one node, and on another it cannot be attached."
				f.Help = "require pod affinity to " + other.String() + " over nodes, or use a ReadWriteMany volume"
			case !overlaps:
				continue
			}
			f.Detail = fmt.Sprintf("The claim %s is ReadWriteOnce. %s", v.PersistentVolumeClaim.ClaimName, f.Detail)
			p.report(p.w.PodSpecPath().Key("volumes").Index(i), f)
			return
		}
	},
}

// sharesClaimWith returns a workload that holds a claim for good, unless that is the one
// being checked. A Job may be meant to run before or instead of it.
func (p *pass) sharesClaimWith(name string) *workload.Workload {
	claimants := p.claimants[[2]string{p.w.Namespace, name}]
	i := slices.IndexFunc(claimants, func(w *workload.Workload) bool { return evictable(w.Kind) && p.sizeOf(w).Most > 0 })
	if i < 0 || claimants[i].Ref == p.w.Ref || p.w.Kind == workload.Job || joinsNode(claimants[i]) {
		return nil
	}
	return claimants[i]
}

func joinsNode(w *workload.Workload) bool {
	return slices.ContainsFunc(Terms(w), func(t Term) bool { return t.Kind == Affinity && t.Hard && *t.Key == corev1.LabelHostname })
}

// mayStopOnlyPod reports whether an update of one replica stops it without waiting for the next.
func mayStopOnlyPod(w *workload.Workload) bool {
	if w.Strategy.MaxSurge != nil && isZero(*w.Strategy.MaxSurge) {
		return true
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(w.Strategy.MaxUnavailable, 1, false)
	return err == nil && n > 0
}

func (p *pass) tiedToOneNode() bool {
	return p.spec.NodeName != "" || p.spec.NodeSelector[corev1.LabelHostname] != "" ||
		p.knowsNodes() && len(p.view().usable) == 1 && len(p.cluster.Groups) == 0 || joinsNode(p.w)
}

func (p *pass) attachesOnce(name string) bool {
	claim := p.claims[[2]string{p.w.Namespace, name}]
	if claim == nil || !slices.Equal(claim.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
		return false
	}
	volume := p.volumes[claim.Spec.VolumeName]
	if volume == nil {
		return scheduler.NeedsAttaching(p.cluster.StorageClasses, claim)
	}
	// Only a volume that is tied to a zone is surely a disk that attaches.
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil && volume.Spec.Local == nil && volume.Spec.HostPath == nil {
		for _, term := range affinity.Required.NodeSelectorTerms {
			if slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return labelName(r.Key) == "zone" }) {
				return true
			}
		}
	}
	return false
}
