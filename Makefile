# Programs that the build needs are compiled once into the user's cache folder; see hack/make/tools.mk.
.DEFAULT_GOAL := build
.DELETE_ON_ERROR:

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -s -w -X earmark.dev/earmark/internal/version.stamp=$(VERSION)

include hack/make/tools.mk
include $(filter-out hack/make/tools.mk,$(wildcard hack/make/*.mk))

.PHONY: build test race lint

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

test: control-plane
	go test -count=1 -parallel 8 -timeout 30m ./...

CONCURRENT := ./test/system $(addprefix ./internal/,agent/... controller/... feature leader machines mirror operator rule source/local topology)

# Tests run the programs as processes, so those are built with the detector too, and exit on a race.
race: control-plane
	go build -race -ldflags '-s -w' -o bin/race/ ./cmd/...
	EARMARK_BIN=$(CURDIR)/bin/race GORACE=halt_on_error=1 go test -count=1 -parallel 8 -race -short -timeout 30m $(CONCURRENT)

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run
