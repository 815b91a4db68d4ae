.PHONY: generate-topology compare-topology

generate: generate-topology

generate-topology: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) crd paths=github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/... output:crd:dir=charts/earmark/crds

# Needs root and NFD_BIN. NFD listens on every address, so it gets a network of its own.
compare-topology: control-plane
	@test -n "$(NFD_BIN)" || { echo "Set NFD_BIN to the folder of NFD's binaries"; exit 1; }
	go mod download
	unshare --net sh -c 'ip link set lo up && go test -v -timeout 30m -run AgainstNFD -bench AgainstNFD -benchtime 1x ./internal/topology'
