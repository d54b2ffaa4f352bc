// Dist builds a release: an archive of the CLI for each platform, the Helm plugin, the
// chart, and their checksums. It runs from the repository's root, with helm on PATH.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A release is written to dir.
type release struct {
	// version is a semantic version, without a leading v.
	version string
	dir     string
}

func main() {
	version := flag.String("version", "", "the release's `version`, such as v1.2.3")
	dir := flag.String("dir", "dist", "the `directory` to write to")
	flag.Parse()
	if err := run(*version, *dir, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(version, dir string, platforms []string) error {
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`).MatchString(version) {
		return fmt.Errorf("version %q is not of the form v1.2.3 or v1.2.3-rc.1", version)
	}
	if len(platforms) == 0 {
		return errors.New("name the platforms, as in linux/amd64")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	r := release{version: version[1:], dir: dir}
	steps := []func() (name string, err error){r.chart, r.helmPlugin}
	for _, platform := range platforms {
		steps = append(steps, func() (string, error) { return r.cli(platform) })
	}
	var checksums bytes.Buffer
	for _, step := range steps {
		name, err := step()
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(dir, "checksums.txt"), checksums.Bytes(), 0o644)
}

func (r release) chart() (name string, err error) {
	_, err = output(nil, "helm", "package", "charts/kubestow", "--version", r.version, "--app-version", r.version, "--destination", r.dir)
	return "kubestow-" + r.version + ".tgz", err
}

func (r release) helmPlugin() (name string, err error) {
	definition, err := os.ReadFile("plugins/helm/plugin.yaml")
	if err != nil {
		return "", err
	}
	definition = regexp.MustCompile(`(?m)^version: .*$`).ReplaceAllLiteral(definition, []byte("version: "+r.version))
	const top = "kubestow-helm-plugin" // Helm looks for the archive's name less its version
	name = top + "-" + r.version + ".tgz"
	return name, writeArchive(filepath.Join(r.dir, name), top, []file{{name: "plugin.yaml", data: definition}})
}

// output runs a program with more environment variables, and returns what it prints.
func output(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.TrimSpace(string(printed)), nil
}
