.PHONY: generate-topology compare-topology

generate: generate-topology

generate-topology: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) crd paths=github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/... output:crd:dir=charts/earmark/crds
