.PHONY: generate-machines bench-machines compare-machines

generate: generate-machines

# For tests only. Earmark never installs Cluster API's CRDs.
generate-machines: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) crd:maxDescLen=0 paths=sigs.k8s.io/cluster-api/api/core/v1beta2 output:crd:dir=internal/testenv/management/testdata/core
	cd internal/testenv/management/testdata/core && rm cluster.x-k8s.io_machinepools.yaml cluster.x-k8s.io_machinedrainrules.yaml

MACHINES ?= 2000
WORKLOAD_CLUSTERS ?= 4

bench-machines: control-plane
	go test ./test/machines -run '^$$' -bench . -benchtime 1x -timeout 30m -v -machines $(MACHINES) -clusters $(WORKLOAD_CLUSTERS)

compare-machines: control-plane
	@test -n "$(CAPI_BIN)" || { echo "Set CAPI_BIN to the folder of Cluster API's manager; see docs/cluster-api.md"; exit 1; }
	go mod download
	unshare --net sh -c 'ip link set lo up && go test -v -count 1 -timeout 30m -run BesideClusterAPI ./test/machines'
