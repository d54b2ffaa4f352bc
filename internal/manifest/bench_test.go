package manifest

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func benchmarkInput(b *testing.B) []*File {
	b.Helper()
	text := strings.Repeat(web+"---\napiVersion: v1\nkind: Service\nmetadata:\n  name: web\n---\n", 5000)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	return newTestFile(b, text)
}

func BenchmarkRead(b *testing.B) {
	files := benchmarkInput(b)
	for b.Loop() {
		if _, err := readWorkloads(files); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRewrite(b *testing.B) {
	files := benchmarkInput(b)
	for b.Loop() {
		if _, err := place(files, func(_ string, spec *corev1.PodSpec) {
			spec.NodeSelector = map[string]string{"pool": "infra"}
			spec.Tolerations = []corev1.Toleration{{Key: "infra", Operator: corev1.TolerationOpExists}}
		}); err != nil {
			b.Fatal(err)
		}
	}
}
