# For example: make proof-scenarios SEED=5000 SCENARIOS=1000
SEED      ?= 1
CLUSTERS  ?= 10000
SCENARIOS ?= 200
TRACES    ?= 100

proof-run = cd test && go test ./proof -v -count 1 -timeout 0 -seed $(SEED)

.PHONY: proof proof-plugins proof-scenarios proof-traces

proof: proof-plugins proof-scenarios proof-traces ## Hold the model to Kubernetes, on far more seeds than e2e does

proof-plugins: ## Compare filters and scores with kube-scheduler's on CLUSTERS random clusters
	$(proof-run) -run '^TestPlugins$$' -clusters $(CLUSTERS)

proof-scenarios: ## Play SCENARIOS random scenarios on a real control plane
	$(proof-run) -run '^TestScenarios$$' -scenarios $(SCENARIOS)

proof-traces: ## Replay the traces of TRACES random hangs on a real control plane
	$(proof-run) -run '^TestTraces$$' -traces $(TRACES)
