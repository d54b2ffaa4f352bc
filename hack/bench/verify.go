package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// A verifier fails unless output shows that the job was done for that many Deployments.
type verifier func(output []byte, deployments int) (result, error)

// A result counts the verdicts of a check.
type result struct{ verdicts, decided int }

// placed looks for the policy's node selector, once for each Deployment.
func placed(output []byte, deployments int) (result, error) {
	selector := regexp.MustCompile(`tier"?[:=] ?"?placed`)
	if got := len(selector.FindAllIndex(output, -1)); got != deployments || got == 0 {
		return result{}, fmt.Errorf("placed %d of %d Deployments", got, deployments)
	}
	return result{}, nil
}

func holds(text string) verifier {
	return func(output []byte, _ int) (result, error) {
		if !bytes.Contains(output, []byte(text)) {
			return result{}, fmt.Errorf("no %q in the output", text)
		}
		return result{}, nil
	}
}

// judged reads check's JSON, which must have verdicts for every Deployment.
func judged(output []byte, deployments int) (r result, err error) {
	var report struct {
		Workloads []struct {
			Kind      string
			Scenarios []struct{ Verdict string }
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return r, err
	}
	got := 0
	for _, w := range report.Workloads {
		if w.Kind == "Deployment" && len(w.Scenarios) > 0 {
			got++
		}
		for _, s := range w.Scenarios {
			r.verdicts++
			if s.Verdict != "unknown" {
				r.decided++
			}
		}
	}
	if got != deployments || got == 0 {
		return r, fmt.Errorf("judged %d of %d Deployments", got, deployments)
	}
	return r, nil
}

// deployments counts those in the inputs that a command names.
func (in inputs) deployments(c command) (n int, err error) {
	deployment := regexp.MustCompile(`apiVersion: apps/v1\n {0,2}kind: Deployment\n|"kind":"Deployment","metadata"`)
	for _, word := range c.words()[1:] {
		if _, err := os.Stat(in.path(word)); err != nil {
			continue
		}
		err := filepath.WalkDir(in.path(word), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := os.ReadFile(path)
			n += len(deployment.FindAllIndex(text, -1))
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return n, nil
}
