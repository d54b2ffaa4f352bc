package scheduler

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ImageLocality gives no points below the first size, and all at the second per image.
const (
	smallestImages = 23 << 20
	largestImage   = 1000 << 20
)

type image struct {
	size  int64
	nodes []int32
}

func indexImages(nodes []*corev1.Node) map[string]*image {
	images := map[string]*image{}
	for i, n := range nodes {
		for _, held := range n.Status.Images {
			for _, name := range held.Names {
				if images[name] == nil {
					images[name] = &image{size: held.SizeBytes}
				}
				images[name].nodes = append(images[name].nodes, int32(i))
			}
		}
	}
	return images
}

// imageScores returns each node's score, or nil if no node holds an image of p.
func (m *Model) imageScores(p *Pod) []int32 {
	if len(m.images) == 0 {
		return nil
	}
	names := imageNames(p.spec)
	var sizes []int64
	for _, name := range names {
		if strings.LastIndex(name, ":") <= strings.LastIndex(name, "/") {
			name += ":latest"
		}
		held := m.images[name]
		if held == nil {
			continue
		}
		if sizes == nil {
			sizes = make([]int64, len(m.nodes))
		}
		share := float64(len(held.nodes)) / float64(m.Nodes())
		for _, n := range held.nodes {
			sizes[n] += int64(float64(held.size) * share)
		}
	}
	var scores []int32
	largest := largestImage * int64(len(names))
	for _, size := range sizes {
		scores = append(scores, int32(maxScore*(min(max(size, smallestImages), largest)-smallestImages)/(largest-smallestImages)))
	}
	return scores
}

func imageNames(spec *corev1.PodSpec) []string {
	var names []string
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			names = append(names, containers[i].Image)
		}
	}
	for i := range spec.Volumes {
		if v := spec.Volumes[i].Image; v != nil {
			names = append(names, v.Reference)
		}
	}
	return names
}
