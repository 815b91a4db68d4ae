.PHONY: demo

demo: control-plane
	@echo "Building Earmark"
	@go build -ldflags '$(LDFLAGS)' -o bin/demo/ ./cmd/earmark ./cmd/earmark-agent ./hack/demo
	@EARMARK_BIN=$(CURDIR)/bin/demo exec bin/demo/demo
