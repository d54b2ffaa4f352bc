# Everything here needs only Go and make. Tools are built into $(TOOLS) on first use.
TOOLS ?= $(CURDIR)/bin/tools
export PATH := $(TOOLS):$(PATH)

# Cached findings hold absolute paths, so a cache shared with another checkout reports that one's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

golangci-lint  := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
controller-gen := sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
helm           := helm.sh/helm/v4/cmd/helm@v4.3.3
helm3          := helm.sh/helm/v3/cmd/helm@v3.22.1
kustomize      := sigs.k8s.io/kustomize/kustomize/v5@v5.8.1

.PHONY: help build test lint generate verify e2e

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## /{printf "  %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o bin/ ./cmd/...

test: ## Run the unit tests and CLI transcripts
	go test ./...

lint: $(TOOLS)/golangci-lint ## Run go vet and golangci-lint on both modules
	go vet ./...
	golangci-lint run
	cd test && go vet ./... && golangci-lint run

generate: $(TOOLS)/controller-gen ## Rewrite the generated files
	go generate ./...
	go mod tidy
	cd test && go generate ./... && go mod tidy

verify: generate ## Fail if a generated file is out of date (run on a clean tree)
	@test -z "$$(git status --porcelain)" || { git status --short; echo 'run "make generate" and commit the result'; exit 1; }

# Never cached: go test cannot see the sources of the programs that these tests build.
e2e: $(TOOLS)/helm $(TOOLS)/helm3 $(TOOLS)/kustomize $(TOOLS)/controller-gen ## Run the tests on a real control plane
	cd test && go test -p 1 -count 1 -timeout 45m ./...

# It would take the name of Helm 4.
$(TOOLS)/helm3:
	GOBIN=$@.d go install $(helm3)
	mv $@.d/helm $@ && rmdir $@.d

$(TOOLS)/%:
	GOBIN=$(TOOLS) go install $($*)

# Each area's own targets: bench, fuzz, proof, dist.
include $(wildcard hack/*.mk)
