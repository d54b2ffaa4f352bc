// Package checktest runs checks on manifests given as text, and holds the cases
// that were observed on a real control plane.
package checktest

import (
	"strings"
	"testing"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/report"
)

// AppFile is the name that the manifests of a Job have in positions.
const AppFile = "app.yaml"

// A Job is manifests, and the cluster that they are applied to.
type Job struct {
	*check.Input
	Files   []*manifest.File
	Cluster *cluster.Cluster
}

// Load reads manifests and a cluster file, which is empty for the assumed cluster.
func Load(t testing.TB, app, clusterFile string) *Job {
	t.Helper()
	job := &Job{Files: files(t, AppFile, app), Cluster: cluster.Assume(cluster.GrowsIfShown)}
	var err error
	job.Input, err = check.Read(job.Files, "default")
	must(t, err)
	if clusterFile != "" {
		objects, err := cluster.Read(files(t, "cluster.yaml", clusterFile), "default")
		must(t, err)
		job.Cluster, err = objects.Build(cluster.FromFile, cluster.GrowsIfShown)
		must(t, err)
	}
	job.Cluster = job.Cluster.With(job.Objects)
	return job
}

// Options returns opts with what the job's input adds to them.
func (j *Job) Options(opts check.Options) check.Options {
	opts.Unknown, opts.Budgets = j.Unknown, j.Objects.Budgets
	return opts
}

// Check checks the job.
func (j *Job) Check(t testing.TB, opts check.Options) *report.Report {
	t.Helper()
	r, err := check.Run(t.Context(), j.Cluster, j.Workloads, j.Options(opts))
	must(t, err)
	return r
}

// Problems returns "SEVERITY RULE" for each error and warning.
func Problems(r *report.Report) []string {
	var problems []string
	for _, f := range r.Findings {
		if f.Severity > lint.Note {
			problems = append(problems, f.Severity.String()+" "+f.Rule.Name)
		}
	}
	return problems
}

// Text returns a report as the command prints it.
func Text(t testing.TB, r *report.Report) string {
	t.Helper()
	var text strings.Builder
	must(t, report.WriteText(&text, r))
	return text.String()
}

func files(t testing.TB, name, text string) []*manifest.File {
	t.Helper()
	file, err := manifest.NewFile(name, []byte(text))
	must(t, err)
	return []*manifest.File{file}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
