package main

import (
	_ "embed" // for the peers' policies
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	data "github.com/kubestow/kubestow/hack/benchdata"
)

// These say in each peer's language what policy.yaml says.
var (
	//go:embed peers/policy.yq
	yqProgram string
	//go:embed peers/kustomization.yaml
	kustomizePatch string
	//go:embed peers/kyverno.yaml
	kyvernoPolicy string
)

// inputs is a directory whose files are made when a command first names them. A name
// such as nodes-1000.yaml gives the kind of input and its size.
type inputs struct {
	dir  string
	seed uint64
	// release is the file that release.yaml is a copy of.
	release string
}

func newInputs(dir string, seed uint64, release string) (inputs, error) {
	in := inputs{filepath.Join(dir, fmt.Sprintf("seed-%d", seed)), seed, release}
	for _, stale := range []string{"release.yaml", "patch-release"} { // not made from the seed
		if err := os.RemoveAll(in.path(stale)); err != nil {
			return in, err
		}
	}
	return in, os.MkdirAll(in.dir, 0o755)
}

func (in inputs) path(name string) string { return filepath.Join(in.dir, name) }

// provide makes the files and directories that a command names.
func (in inputs) provide(c command) error {
	for _, word := range c.words()[1:] {
		name := word[strings.LastIndex(word, "=")+1:]
		if _, err := os.Stat(in.path(name)); err == nil {
			continue
		}
		files, err := in.files(name)
		if err != nil {
			return err
		}
		for file, text := range files {
			path := filepath.Join(in.path(name), file)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// files returns the files of the directory called name or, under ".", the one file. It
// returns none for a word that names no input.
func (in inputs) files(name string) (map[string]string, error) {
	switch kind, rest, _ := strings.Cut(name, "-"); kind {
	case "patch":
		objects, err := in.text(rest + ".yaml")
		return map[string]string{"kustomization.yaml": kustomizePatch, "objects.yaml": objects}, err
	case "function":
		const annotated = "metadata:\n  annotations:\n    config.kubernetes.io/function: '{exec: {path: kubestow, args: [render, --krm-function]}}'\n"
		objects, err := in.text("objects-" + rest + ".yaml")
		return map[string]string{
			"kustomization.yaml": "resources: [objects.yaml]\ntransformers: [policy.yaml]\n",
			"policy.yaml":        strings.Replace(data.Stream(data.Policies(nil)), "metadata:\n", annotated, 1),
			"objects.yaml":       objects,
		}, err
	case "chart":
		objects, err := in.text("objects-" + rest + ".yaml")
		files := map[string]string{"Chart.yaml": "{apiVersion: v2, name: bench, version: 1.0.0}\n"}
		for i, document := range strings.Split(objects, "---\n") { // Helm limits the size of a file
			files[fmt.Sprintf("templates/%d.yaml", i/100)] += "---\n" + document
		}
		return files, err
	}
	text, err := in.text(name)
	if text == "" {
		return nil, err
	}
	return map[string]string{".": text}, err
}

var sizedName = regexp.MustCompile(`^([a-z]+)-(\d+)\.(yaml|json)$`)

func (in inputs) text(name string) (string, error) {
	switch name {
	case "policy.yaml":
		return data.Stream(data.Policies(nil)), nil
	case "policy.yq":
		return yqProgram, nil
	case "kyverno.yaml":
		return kyvernoPolicy, nil
	case "release.yaml":
		text, err := os.ReadFile(in.release)
		return string(text), err
	}
	parts := sizedName.FindStringSubmatch(name)
	if parts == nil {
		return "", nil
	}
	size, err := strconv.Atoi(parts[2])
	if err != nil {
		return "", err
	}
	text := generate(parts[1], in.seed, size)
	if parts[3] == "json" {
		converted, err := yaml.YAMLToJSON([]byte(text))
		return string(converted), err
	}
	return text, nil
}

func generate(kind string, seed uint64, n int) string {
	switch kind {
	case "objects":
		return data.Stream(data.Release(data.Apps(seed, n/2)))
	case "list":
		return data.List(data.Release(data.Apps(seed, n/2)))
	case "apps":
		return data.Stream(data.Manifests(data.Apps(seed, n)))
	case "stateful":
		return data.Stream(data.Manifests(data.WithStatefulSets(data.Apps(seed, n))))
	case "linked":
		return data.Stream(data.Manifests(data.Linked(seed, n)))
	case "replicas":
		return data.Stream(data.Manifests(data.Large(n)))
	case "nodes":
		return data.Stream(data.Cluster(data.Nodes(seed, n)))
	case "unlike":
		return data.Stream(data.Cluster(data.UnlikeNodes(seed, n)))
	case "snapshot":
		return data.List(data.Snapshot(seed, n, 35))
	case "fuller":
		return data.List(data.Snapshot(seed, n, 50))
	case "policies":
		return data.Stream(data.Policies(data.Apps(seed, n-1)))
	case "knative":
		// A policy holds a bounded number of entries, so larger inputs are more resources.
		var resources []string
		for apps := data.Apps(seed, n/2); len(apps) > 0; apps = apps[5:] {
			resources = append(resources, data.Stream(data.KnativeServing(apps[:5])))
		}
		return strings.Join(resources, "---\n")
	}
	return ""
}
