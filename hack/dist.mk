VERSION   ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-g$$(git describe --always --dirty --exclude '*'))
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST      ?= dist

.PHONY: dist
dist: $(TOOLS)/helm ## Build the archives for PLATFORMS, the Helm plugin and the chart into dist/
	go run ./hack/dist -version $(VERSION) -dir $(DIST) $(PLATFORMS)
