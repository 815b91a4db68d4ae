# make chaos throws FAULTS faults, chosen by SEED, at two controllers and 200 nodes. make test runs a hundred.
.PHONY: chaos

FAULTS ?= 1000
SEED ?= $(shell date +%s)

chaos: control-plane
	CHAOS_FAULTS=$(FAULTS) CHAOS_SEED=$(SEED) go test -v -count=1 -timeout 0 -run TestChaos ./test/chaos
