# For example: make bench-cli BENCHFLAGS='-dir /tmp/inputs -jobs "^render-10"'
BENCHFLAGS ?=

.PHONY: bench bench-cli bench-library bench-cluster

bench: bench-cli bench-library bench-cluster bench-controller ## Run every benchmark but bench-controller-memory

bench-cli: ## Time the CLI beside yq, kustomize, kyverno and kube-linter, where on PATH
	go build -o bin/ ./cmd/kubestow
	go run ./hack/bench $(BENCHFLAGS)

bench-library: ## Time a library call, and admitting a pod under 1,000 policies
	go test ./placement ./internal/policy -run '^$$' -bench 'Apply|Admit' -benchmem

bench-cluster: ## Time check beside kube-scheduler, and snapshot and --live (Linux)
	cd test && go test ./bench -run '^$$' -bench . -benchtime 1x -timeout 60m
