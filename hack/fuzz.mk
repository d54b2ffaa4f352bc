FUZZTIME ?= 10m

.PHONY: fuzz
fuzz: ## Fuzz the document splitter and the splicer, for FUZZTIME each
	for target in Split Splice SpliceStyles; do \
		go test ./internal/manifest -run '^$$' -fuzz "^Fuzz$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x || exit; \
	done
