package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A bench runs jobs and prints a row for each program.
type bench struct {
	inputs  inputs
	scratch string
	timeout time.Duration
	noPeers bool
	// done holds kubestow's usage in each job so far.
	done map[string]usage
}

const rowFormat = "%-24s %-12s %10s %10s %10s  %s\n"

func (b *bench) run(j job) error {
	if len(b.done) == 0 {
		fmt.Printf(rowFormat, "JOB", "PROGRAM", "WALL", "CPU", "PEAK", "RESULT")
	}
	b.done[j.name] = usage{}
	if missing(j.name, j.command) {
		return nil
	}
	own, result, err := b.measure(j.command, j.verify)
	if err == nil && own.TimedOut {
		err = fmt.Errorf("not done after %v", b.timeout)
	}
	if err != nil {
		printRow(j.name, j.command, own, "FAILED")
		return err
	}
	b.done[j.name] = own
	printRow(j.name, j.command, own, b.remarks(j, own, result)...)

	var failures []error
	for _, p := range j.peers {
		if b.noPeers || missing("", p.command) {
			continue
		}
		theirs, _, err := b.measure(p.command, p.verify)
		if err != nil {
			printRow("", p.command, theirs, "FAILED")
			failures = append(failures, err)
			continue
		}
		printRow("", p.command, theirs, p.compare(own, theirs))
	}
	return errors.Join(failures...)
}

func missing(name string, c command) bool {
	_, err := exec.LookPath(c.words()[0])
	if err != nil {
		fmt.Printf(rowFormat, name, c.words()[0], "", "", "", "not on PATH")
	}
	return err != nil
}

// measure gives the median of as many runs as fit in two seconds, and verifies the last.
func (b *bench) measure(c command, verify verifier) (usage, result, error) {
	if err := b.inputs.provide(c); err != nil {
		return usage{}, result{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return usage{}, result{}, err
	}
	output := filepath.Join(b.scratch, "output")
	var runs []usage
	var stderr strings.Builder
	for start := time.Now(); len(runs) < 21 && time.Since(start) < 2*time.Second; {
		stderr.Reset()
		cmd := exec.Command(self, append([]string{launchCommand, b.timeout.String(), output}, c.words()...)...)
		cmd.Dir, cmd.Stderr = b.inputs.dir, &stderr
		var u usage
		report, err := cmd.Output()
		if err == nil {
			err = json.Unmarshal(report, &u)
		}
		if err != nil || u.TimedOut {
			return u, result{}, explain(c, err, stderr.String())
		}
		runs = append(runs, u)
	}
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.Wall, b.Wall) })
	median := runs[len(runs)/2]
	if median.ExitCode != 0 && median.ExitCode != 1 { // a linter's findings give 1
		return median, result{}, explain(c, fmt.Errorf("exit code %d", median.ExitCode), stderr.String())
	}
	printed, err := os.ReadFile(output)
	if err != nil {
		return median, result{}, err
	}
	deployments, err := b.inputs.deployments(c)
	if err != nil {
		return median, result{}, err
	}
	r, err := verify(printed, deployments)
	return median, r, explain(c, err, stderr.String())
}

func explain(c command, err error, stderr string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w\n%s", c, err, stderr[max(0, len(stderr)-500):])
}

func (b *bench) remarks(j job, own usage, r result) (remarks []string) {
	if r.verdicts > 0 {
		share := 100 * float64(r.decided) / float64(r.verdicts)
		remarks = append(remarks, fmt.Sprintf("%.2f%% of %d verdicts decided", share, r.verdicts)+target(j.minDecided, "%", share >= j.minDecided))
	}
	if tenth := b.done[j.tenth]; tenth.Wall > 0 {
		growth := own.Wall.Seconds() / tenth.Wall.Seconds()
		remarks = append(remarks, fmt.Sprintf("%.1fx the time and %.1fx the CPU of %s", growth, own.CPU.Seconds()/tenth.CPU.Seconds(), j.tenth)+
			target(j.maxGrowth, "x", growth <= j.maxGrowth))
	}
	if j.maxMiB > 0 {
		remarks = append(remarks, "memory"+target(j.maxMiB, " MiB", own.PeakMiB <= j.maxMiB))
	}
	return remarks
}

func (p peer) compare(own, theirs usage) string {
	ratio, unit := theirs.Wall.Seconds()/own.Wall.Seconds(), "the time"
	if p.byCPU {
		ratio, unit = theirs.CPU.Seconds()/own.CPU.Seconds(), "the CPU"
	}
	text := fmt.Sprintf("%.1fx %s of kubestow", ratio, unit)
	if theirs.TimedOut {
		text = "stopped at " + text
	}
	return text + target(p.target, "x", ratio >= p.target)
}

func target(value float64, unit string, met bool) string {
	switch {
	case value == 0:
		return ""
	case met:
		return fmt.Sprintf(" (target %g%s: met)", value, unit)
	}
	return fmt.Sprintf(" (target %g%s: MISSED)", value, unit)
}

func printRow(name string, c command, u usage, remarks ...string) {
	fmt.Printf(rowFormat, name, c.words()[0], duration(u.Wall), duration(u.CPU), fmt.Sprintf("%.0f MiB", u.PeakMiB), strings.Join(remarks, "; "))
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}
