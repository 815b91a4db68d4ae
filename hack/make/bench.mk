# make bench measures Earmark and, given NFD_BIN (a folder with NFD's programs and crds/), NFD in the same run.
#   SIZES           fleet sizes
#   SCENARIOS       what to run, in order: agent, or one of earmark, floor, cel, crowded, unshared, nfd and nfd-lean with :nodes
#   KERNEL_CONFIGS  a folder of real kernel configurations, in place of generated ones
#   EARMARK_BIN     a folder with Earmark's programs, in place of a release build
#   QUICK_LOAD      a fleet size. Most of NFD's objects are then copied straight into etcd, which flatters its API server's
#                   peak memory. In Earmark's fleets above that size each FeatureSet is sent once, and that peak is left out
#   PROFILES        a folder for the controller's CPU and heap profiles
# Each scenario appends its figures to BENCH_RESULTS as it ends. make bench-tables shows the medians of all runs there,
# so remove that file when the code has changed.
.PHONY: bench bench-tables

SIZES ?= 1000 3000
SCENARIOS ?= $(foreach n,$(SIZES),earmark:$(n) floor:$(n) nfd:$(n)) \
	$(addsuffix :$(firstword $(SIZES)),cel crowded unshared nfd-lean) agent earmark:10000
BENCH_RESULTS ?= bin/bench.jsonl
BENCH_PLOT ?= bin/bench.svg

# NFD listens on every address, and the benchmark announces made-up devices, so both get a network of their own.
own-network = unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user) sh -c 'ip link set lo up && exec "$$0" "$$@"'
can-isolate = $(shell $(own-network) true 2>/dev/null && echo yes)

bench: control-plane $(if $(EARMARK_BIN),,build)
	go test -c -o bin/bench.test ./test/scale
	EARMARK_BIN='$(abspath $(or $(EARMARK_BIN),bin))' $(if $(can-isolate),$(own-network)) \
		bin/bench.test -test.v -test.run '^$$' -test.bench Scale -test.benchtime 1x -- $(if $(can-isolate),-isolated) -quick-load $(or $(QUICK_LOAD),0) \
		-results '$(BENCH_RESULTS)' -kernel-configs '$(KERNEL_CONFIGS)' -profiles '$(PROFILES)' $(SCENARIOS)
	@$(MAKE) --no-print-directory bench-tables

bench-tables:
	@go run ./test/scale/tables -plot '$(BENCH_PLOT)' '$(BENCH_RESULTS)'
