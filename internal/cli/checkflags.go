package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/fix"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/suggest"
	"github.com/kubestow/kubestow/internal/workload"
)

// checkFlags are those that check and fix share.
type checkFlags struct {
	policies  policyFlags
	cluster   clusterFlags
	scenarios []string
	target    string
	ignore    []string
	failOn    string
}

const failNever = "never"

func (f *checkFlags) register(cmd *cobra.Command) {
	f.policies.addTo(cmd)
	f.cluster.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.scenarios, "scenario", nil, "play only these `scenarios`: install, rollout, scale, drain, zone-loss")
	flags.StringVar(&f.target, "target", "", "drain the node or lose the zone of this `name` (default: the worst of each)")
	flags.StringSliceVar(&f.ignore, "ignore", nil, "accept the findings of these `rules`")
	flags.StringVar(&f.failOn, "fail-on", lint.Error.String(), "exit 1 for findings of this `severity` or worse: error, warning, note or never")
	complete(cmd, "scenario", scenarioNames())
	complete(cmd, "ignore", lint.Names())
	complete(cmd, "fail-on", []string{"error", "warning", "note", failNever})
}

func complete(cmd *cobra.Command, flag string, values []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func scenarioNames() []string {
	names := make([]string, len(scenario.All))
	for i, name := range scenario.All {
		names[i] = string(name)
	}
	return names
}

// A checkJob is what checkFlags and the arguments ask to have checked.
type checkJob struct {
	// Input has the workloads with policies applied.
	fix.Input
	files []*manifest.File
	// written are the workloads as the input, or else the cluster, has them.
	written  []*workload.Workload
	policies *check.Policies
	notices  []string
	// failOn is above every severity for "never".
	failOn lint.Severity
}

func (f *checkFlags) parse() (*checkJob, error) {
	job := &checkJob{failOn: lint.Error + 1}
	job.Options.Target = f.target
	var err error
	if f.failOn != failNever {
		if job.failOn, err = lint.ParseSeverity(f.failOn); err != nil {
			return nil, fmt.Errorf("--fail-on: %w (or %s)", err, failNever)
		}
	}
	for _, name := range f.scenarios {
		if !slices.Contains(scenario.All, scenario.Name(name)) {
			return nil, fmt.Errorf("unknown scenario %q%s", name, cmp.Or(suggest.Hint(name, scenarioNames()), "; there are "+english.List(scenarioNames())))
		}
		job.Options.Scenarios = append(job.Options.Scenarios, scenario.Name(name))
	}
	for _, name := range f.ignore {
		rule, err := lint.Named(name)
		if err != nil {
			return nil, fmt.Errorf("--ignore: %w", err)
		}
		job.Options.Ignore = append(job.Options.Ignore, rule)
	}
	// To ask about a drain or a lost zone is to say that waiting for one is a fault.
	job.MayWeaken = job.failOn <= lint.Warning || f.target != "" ||
		slices.Contains(job.Options.Scenarios, scenario.Drain) || slices.Contains(job.Options.Scenarios, scenario.ZoneLoss)
	return job, nil
}

func (f *checkFlags) load(cmd *cobra.Command, inputs []string) (*checkJob, error) {
	job, err := f.parse()
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 && !f.cluster.given() {
		return nil, errors.New("nothing to check: give manifests (files, directories or - for standard input), or --cluster or --live")
	}
	if err := stdinOnce(inputs, f.policies.paths, f.cluster.files); err != nil {
		return nil, err
	}
	if job.files, err = manifest.Load(inputs, cmd.InOrStdin()); err != nil {
		return nil, err
	}
	// That is what a failed helm template pipes in, and it must not pass.
	if len(inputs) > 0 && !slices.ContainsFunc(job.files, (*manifest.File).HasDocuments) {
		return nil, fmt.Errorf("nothing to check: %s is empty", job.files[0].Name)
	}
	chosen, err := f.cluster.load(cmd)
	if err != nil {
		return nil, err
	}
	if f.cluster.live {
		f.policies.namespace = chosen.namespace
	}
	given, err := f.policies.load(cmd, job.files, check.NamespaceLabels(chosen.Cluster))
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		job.judgeRunning(chosen)
	} else if err := job.read(chosen, &f.policies); err != nil {
		return nil, err
	}
	if err := job.checkTarget(); err != nil {
		return nil, err
	}
	job.policies = check.NewPolicies(given, chosen.policies, job.Cluster)
	job.notices = append(job.notices, job.policies.Notices...)
	for _, w := range job.written {
		placed, notices, err := job.policies.Place(w)
		if err != nil {
			return nil, err
		}
		printLines(cmd.ErrOrStderr(), notices)
		job.Workloads = append(job.Workloads, placed)
	}
	printLines(cmd.ErrOrStderr(), given.Unused())
	return job, nil
}

// checkTarget refuses a target that the one outage asked for would pass over.
func (job *checkJob) checkTarget() error {
	target, asked := job.Options.Target, job.Options.Scenarios
	drains, losesZone := slices.Contains(asked, scenario.Drain), slices.Contains(asked, scenario.ZoneLoss)
	if target == "" || drains == losesZone {
		return nil
	}
	isNode := slices.ContainsFunc(job.Cluster.Nodes, func(n *corev1.Node) bool { return n.Name == target })
	isZone := slices.ContainsFunc(job.Cluster.Nodes, func(n *corev1.Node) bool { return n.Labels[corev1.LabelTopologyZone] == target })
	switch {
	case drains && isZone && !isNode:
		return fmt.Errorf("--target: %q is a zone, and drain needs a node", target)
	case losesZone && isNode && !isZone:
		return fmt.Errorf("--target: %q is a node, and zone-loss needs a zone", target)
	}
	return nil
}

func (job *checkJob) read(chosen *chosenCluster, policies *policyFlags) error {
	in, err := check.Read(job.files, policies.namespace)
	if err != nil {
		return err
	}
	job.Cluster, job.written, job.notices = chosen.With(in.Objects), in.Workloads, in.Notices
	job.Options.Unknown, job.Options.Budgets = in.Unknown, in.Objects.Budgets
	if len(in.Policies) > 0 && len(policies.paths) == 0 {
		job.notices = append(job.notices, "The manifests hold "+english.Some(in.Policies, 3)+", but a policy is applied only if it is given with -p.")
	}
	return nil
}

func (job *checkJob) judgeRunning(chosen *chosenCluster) {
	job.Cluster, job.written = chosen.Cluster, chosen.Workloads
	job.Options.Only = chosen.judges
	job.Options.Budgets = slices.DeleteFunc(slices.Clone(chosen.Budgets), func(b cluster.Budget) bool {
		return chosen.scope != "" && b.Namespace != chosen.scope
	})
}

// run checks the job, and shows progress if standard error is a terminal.
func (job *checkJob) run(cmd *cobra.Command) (*report.Report, error) {
	opts := job.Options
	if isatty.IsTerminal(os.Stderr.Fd()) {
		progress := report.NewProgress(os.Stderr)
		defer progress.Clear()
		opts.Progress = progress.Update
	}
	r, err := check.Run(cmd.Context(), job.Cluster, job.Workloads, opts)
	if err != nil {
		return nil, err
	}
	r.Notices = append(job.notices, r.Notices...)
	return r, nil
}

// exit returns the error that ends a command whose findings reach --fail-on.
func (job *checkJob) exit(r *report.Report) error {
	if r.Reaches(job.failOn) {
		return errFindings
	}
	return nil
}
