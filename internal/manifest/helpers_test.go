package manifest

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func newTestFile(t testing.TB, text string) []*File {
	t.Helper()
	f, err := NewFile("app.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return []*File{f}
}

func readWorkloads(files []*File) ([]Workload, error) {
	found, err := Visit(files, HoldsWorkloads, func(o *Object) ([]Workload, error) { return o.Workloads("default") })
	var workloads []Workload
	for _, some := range found {
		workloads = append(workloads, some...)
	}
	return workloads, err
}

// place changes the pod spec of each workload in files.
func place(files []*File, change func(name string, spec *corev1.PodSpec)) ([]Revision, error) {
	revisions, _, err := Rewrite(files, HoldsWorkloads, func(o *Object) (struct{}, error) {
		workloads, err := o.Placements("default")
		for _, w := range workloads {
			spec := w.Template.Spec.DeepCopy()
			change(w.Name, spec)
			if err := o.SetPlacement(w, spec); err != nil {
				return struct{}{}, err
			}
		}
		return struct{}{}, err
	})
	return revisions, err
}
