.PHONY: bench-controller bench-controller-memory

bench-controller: $(TOOLS)/helm ## Time the webhook, and pod creation beside a fixed patch
	cd test && go test ./controller -run '^$$' -bench Handler
	cd test && go test ./controller -run '^$$' -bench PodCreation -benchtime 2000x -timeout 30m

bench-controller-memory: $(TOOLS)/helm ## Measure the controller at 10,000 and 100,000 pods (Linux, 12 GiB)
	cd test && go test ./controller -run '^$$' -bench Memory -benchtime 1x -timeout 90m
