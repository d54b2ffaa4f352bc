package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/source"
)

const anyAddress = "0.0.0.0"

type port struct {
	number   int32
	protocol corev1.Protocol
	address  string
	field    source.Path
}

// hostPorts returns the ports that a pod holds for as long as it runs. On the host's
// network, every container port is one.
func hostPorts(spec *corev1.PodSpec) []port {
	var ports []port
	add := func(list string, i int, c *corev1.Container) {
		for j, p := range c.Ports {
			if spec.HostNetwork && p.HostPort == 0 {
				p.HostPort = p.ContainerPort
			}
			if p.HostPort > 0 {
				field := source.Path{list}.Index(i).Key("ports").Index(j)
				ports = append(ports, port{p.HostPort, cmp.Or(p.Protocol, corev1.ProtocolTCP), cmp.Or(p.HostIP, anyAddress), field})
			}
		}
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add("initContainers", i, c)
		}
	}
	for i := range spec.Containers {
		add("containers", i, &spec.Containers[i])
	}
	return ports
}

func (p port) conflicts(other port) bool {
	return p.number == other.number && p.protocol == other.protocol &&
		(p.address == other.address || p.address == anyAddress || other.address == anyAddress)
}

func (p port) heldBy(pod *Pod) bool { return slices.ContainsFunc(pod.ports, p.conflicts) }

func (b *ruleBuilder) addPorts() {
	for _, p := range b.pod.ports {
		t := &tally{filter: FilterHostPort, field: p.field, topology: b.model.eachNode, weigh: oneIf(p.heldBy)}
		t.subject = fmt.Sprint(p.number)
		b.refusing = append(b.refusing, b.count(t, b.model.residentIndex.byPort[p.number]))
	}
}
