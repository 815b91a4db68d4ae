.PHONY: generate generate-api check-generated

# Other makefiles add their generators as prerequisites.
generate: generate-api

generate-api: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=charts/earmark/crds

check-generated: generate
	go mod tidy
	@test -z "$$(git status --porcelain)" || { git status --short; echo "Generated files are out of date: run make generate and go mod tidy"; exit 1; }
