// Bench times kubestow beside each peer that is on PATH, on inputs made from a seed.
// It fails if a program does not do its job; a missed target only shows in the table.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

type options struct {
	bin, dir, release, only string
	seed                    uint64
	timeout                 time.Duration
	noPeers, list, generate bool
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == launchCommand {
		launch(os.Args[2:])
		return
	}
	var o options
	flag.StringVar(&o.bin, "bin", "bin", "the `directory` that holds kubestow")
	flag.StringVar(&o.dir, "dir", "", "keep the inputs in this `directory`, and use those already there")
	flag.StringVar(&o.release, "release", "", "also render this `file`, such as Knative's serving-core.yaml")
	flag.StringVar(&o.only, "jobs", "", "run only the jobs whose names match this `regexp`")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the inputs")
	flag.DurationVar(&o.timeout, "timeout", 2*time.Minute, "stop a program after this long")
	flag.BoolVar(&o.noPeers, "no-peers", false, "time kubestow alone")
	flag.BoolVar(&o.list, "list", false, "print each job's command and stop")
	flag.BoolVar(&o.generate, "generate", false, "write the inputs to -dir and stop")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	jobs, err := chosenJobs(o)
	if err != nil {
		return err
	}
	if o.list {
		for _, j := range jobs {
			fmt.Printf("%-24s %s\n", j.name, j.command)
		}
		return nil
	}
	if o.dir == "" {
		if o.dir, err = os.MkdirTemp("", "kubestow-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(o.dir)
	}
	b, err := newBench(o)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)

	var failures []error
	for _, j := range jobs {
		if o.generate {
			err = b.inputs.provide(j.command)
		} else {
			err = b.run(j)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", j.name, err))
		}
	}
	return errors.Join(failures...)
}

func chosenJobs(o options) (chosen []job, err error) {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return nil, err
	}
	for _, j := range allJobs(o.release != "") {
		if only.MatchString(j.name) {
			chosen = append(chosen, j)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no job matches %q; -list names them", o.only)
	}
	return chosen, nil
}

func newBench(o options) (*bench, error) {
	if _, err := exec.LookPath(filepath.Join(o.bin, "kubestow")); err != nil && !o.generate {
		return nil, fmt.Errorf("%w; run make build", err)
	}
	// The programs run among the inputs, and Helm and kustomize start kubestow themselves.
	if err := errors.Join(
		setPathList("PATH", append([]string{o.bin}, filepath.SplitList(os.Getenv("PATH"))...)...),
		setPathList("HELM_PLUGINS", "plugins", "hack/bench/plugins"),
	); err != nil {
		return nil, err
	}
	in, err := newInputs(o.dir, o.seed, o.release)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "kubestow-bench-")
	return &bench{inputs: in, scratch: scratch, timeout: o.timeout, noPeers: o.noPeers, done: map[string]usage{}}, err
}

// setPathList sets an environment variable to the absolute paths of dirs.
func setPathList(variable string, dirs ...string) (err error) {
	for i, dir := range dirs {
		if dirs[i], err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	return os.Setenv(variable, strings.Join(dirs, string(os.PathListSeparator)))
}
