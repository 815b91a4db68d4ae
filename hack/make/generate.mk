.PHONY: generate generate-api check-generated

# Other makefiles add their generators as prerequisites.
generate: generate-api

# controller-gen also finds the kinds in NFD's module. Ours are generated under a stand-in group, and then take their place.
generate-api: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=charts/earmark/crds
	cd charts/earmark/crds && for f in nfd.stand-in_*; do \
		sed 's/nfd\.stand-in/nfd.k8s-sigs.io/' $$f > nfd.k8s-sigs.io_$${f#*_} && rm $$f || exit 1; done

check-generated: generate
	go mod tidy
	@test -z "$$(git status --porcelain)" || { git status --short; echo "Generated files are out of date: run make generate and go mod tidy"; exit 1; }
