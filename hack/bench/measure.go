package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// usage is what one run of a program cost.
type usage struct {
	Wall, CPU time.Duration
	PeakMiB   float64
	ExitCode  int
	TimedOut  bool
}

// launchCommand makes this program a launcher. Linux starts a child's peak memory at its
// parent's, so the process that holds the inputs must not start the programs itself.
const launchCommand = "launch"

// launch takes a timeout, a file for the output and a command, and prints its usage.
func launch(args []string) {
	u, err := launchAndWait(args[0], args[1], args[2:])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(u)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func launchAndWait(timeout, output string, words []string) (usage, error) {
	limit, err := time.ParseDuration(timeout)
	if err != nil {
		return usage{}, err
	}
	stdout, err := os.Create(output)
	if err != nil {
		return usage{}, err
	}
	defer stdout.Close()
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return usage{}, err
	}
	state := cmd.ProcessState
	return usage{time.Since(start), state.UserTime() + state.SystemTime(), peakMiB(state), state.ExitCode(), ctx.Err() != nil}, nil
}
