package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	program         = "./cmd/kubestow"
	versionVariable = "github.com/kubestow/kubestow/internal/cli.version"
)

// cli writes one platform's archive.
func (r release) cli(platform string) (name string, err error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", fmt.Errorf("platform %q is not of the form linux/amd64", platform)
	}
	env := []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"}
	binary, err := r.build(env)
	if err != nil {
		return "", err
	}
	// What the docs' commands need comes too, so that they work where it is unpacked.
	files, err := read(os.DirFS("."), "", "LICENSE", "*.md", "docs", "examples", "schemas", "plugins", "charts")
	if err != nil {
		return "", err
	}
	licences, err := licences(env)
	if err != nil {
		return "", err
	}
	files = append(files, licences...)

	top := fmt.Sprintf("kubestow-%s-%s-%s", r.version, goos, goarch)
	if goos == "windows" {
		name = top + ".zip"
		files = append(files, file{name: "kubestow.exe", data: binary, executable: true}, file{name: "kubectl-stow.exe", data: binary, executable: true})
	} else {
		name = top + ".tar.gz"
		files = append(files, file{name: "kubestow", data: binary, executable: true}, file{name: "kubectl-stow", link: "kubestow", executable: true})
	}
	return name, writeArchive(filepath.Join(r.dir, name), top, files)
}

func (r release) build(env []string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "kubestow-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "kubestow")
	ldflags := fmt.Sprintf("-s -w -X %s=v%s", versionVariable, r.version)
	if _, err := output(env, "go", "build", "-trimpath", "-ldflags", ldflags, "-o", binary, program); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// licences returns the licences and notices of the modules that are linked in.
func licences(env []string) (files []file, err error) {
	list, err := output(env, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", program)
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(list, "\n"))) {
		module, dir, _ := strings.Cut(line, " ")
		found, err := read(os.DirFS(dir), path.Join("third-party", module), "LICEN[CS]E*", "Licen[cs]e*", "COPYING*", "NOTICE*")
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("module %s has no licence file", module)
		}
		files = append(files, found...)
	}
	return files, nil
}

// read returns the files at and below what the patterns match, moved under prefix.
func read(from fs.FS, prefix string, patterns ...string) (files []file, err error) {
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(from, name)
		files = append(files, file{name: path.Join(prefix, name), data: data})
		return err
	}
	for _, pattern := range patterns {
		matches, err := fs.Glob(from, pattern)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if err := fs.WalkDir(from, match, visit); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
