package scheduler

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/cluster"
)

func provisions(class *storagev1.StorageClass) bool {
	return class.Provisioner != "" && class.Provisioner != "kubernetes.io/no-provisioner"
}

// Parts of provisioners' names that tell where their volumes can be reached.
var (
	nodeProvisioners = []string{"local", "hostpath", "topolvm", "lvm", "zfs", "directpv"}
	zoneProvisioners = []string{"ebs.csi", "aws-ebs", "pd.csi", "gce-pd", "disk.csi", "azure-disk", "cinder", "diskplugin", "hetzner", "block.csi"}
	// These serve a whole cluster even when their class waits for the first pod.
	fileProvisioners    = []string{"cephfs", "nfs", "efs", "file", "smb"}
	networkProvisioners = append([]string{"ceph", "longhorn", "portworx"}, fileProvisioners...)
)

func isAmong(class *storagev1.StorageClass, provisioners []string) bool {
	return slices.ContainsFunc(provisioners, func(part string) bool { return strings.Contains(class.Provisioner, part) })
}

func isNodeLocal(class *storagev1.StorageClass) bool {
	return isAmong(class, nodeProvisioners) || !provisions(class)
}

// NeedsAttaching reports whether the volume that a claim will get is a disk, which moves
// from node to node. It supposes so if the claim's class is not among classes.
func NeedsAttaching(classes []*storagev1.StorageClass, c *corev1.PersistentVolumeClaim) bool {
	s := newStorage(&cluster.Cluster{Objects: cluster.Objects{StorageClasses: classes}})
	class, _ := s.classOf(c)
	return class == nil || !isNodeLocal(class) && !isAmong(class, fileProvisioners)
}

// provisionedIn returns the topology to one domain of which a new volume is tied, or
// nil if any node can reach it. No API object says this, so it goes by the
// provisioner's name, and takes one that it does not know to be zonal if its class
// minds topology. class is nil on an assumed cluster that lacks it.
func (m *Model) provisionedIn(class *storagev1.StorageClass, c *corev1.PersistentVolumeClaim) *topology {
	if slices.Contains(c.Spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(c.Spec.AccessModes, corev1.ReadOnlyMany) {
		return nil
	}
	if class == nil {
		return m.zones
	}
	replicated := strings.HasSuffix(class.Parameters["skuName"], "_ZRS") || class.Parameters["replication-type"] == "regional-pd"
	switch {
	case isNodeLocal(class):
		return m.eachNode
	case isAmong(class, networkProvisioners) || replicated || len(m.zones.values) == 0:
		return nil
	case isAmong(class, zoneProvisioners) || len(class.AllowedTopologies) > 0,
		ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer:
		return m.zones
	}
	return nil
}
