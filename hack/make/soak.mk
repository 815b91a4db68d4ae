# make soak changes a fleet of 200 nodes for LENGTH, and fails if the controller grows. make test leaves it out.
.PHONY: soak

LENGTH ?= 20m

soak: control-plane
	SOAK_LENGTH=$(LENGTH) go test -v -count=1 -timeout 0 -run TestSoak ./test/soak
