.PHONY: compare-rules bench-rules

# Needs root and NFD_BIN. NFD listens on every address, so it gets a network of its own.
compare-rules: control-plane
	@test -n "$(NFD_BIN)" || { echo "Set NFD_BIN to the folder of NFD's binaries"; exit 1; }
	go mod download
	unshare --net sh -c 'ip link set lo up && go test -v -timeout 30m -run "TestRules|AgainstNFD" ./test/oracle ./internal/cli/compatcmd'

bench-rules:
	go test -run '^$$' -bench . -benchmem ./internal/rule ./internal/cli/validatecmd
