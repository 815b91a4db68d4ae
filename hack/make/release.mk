# ARCHS are the architectures of the image and of the archives. Each foreign one takes minutes to compile the first time.
ARCHS ?= amd64 arm64
DIST_PLATFORMS ?= $(foreach arch,$(ARCHS),linux_$(arch) darwin_$(arch))
IMAGE_REPOSITORY ?= localhost/earmark
IMAGE_TAG ?= $(VERSION)
IMAGE_ARCHIVE := dist/earmark-image.tar
# Where the archives will be served from, for the krew manifest.
DIST_URL ?= file://$(CURDIR)/dist

.PHONY: image push dist cross FORCE

# The programs of one platform, as in dist/linux_amd64. Go decides what is out of date.
programs-linux_arm programs-linux_ppc64le programs-linux_s390x: PROGRAMS := ./cmd/earmark-agent
programs-darwin_%: PROGRAMS := ./cmd/earmark
programs-%: FORCE
	CGO_ENABLED=0 GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) \
		go build -trimpath -ldflags '$(LDFLAGS)' -o dist/$*/ $(or $(PROGRAMS),./cmd/...)

cross: $(addprefix programs-,linux_amd64 linux_arm64 linux_arm linux_ppc64le linux_s390x darwin_arm64)

image push: $(ARCHS:%=programs-linux_%)
	go run ./hack/image -archs '$(ARCHS)' -name '$(IMAGE_REPOSITORY):$(IMAGE_TAG)' -version '$(VERSION)' \
		-output $(IMAGE_ARCHIVE) $(if $(filter push,$@),-push)

dist: $(DIST_PLATFORMS:%=programs-%) $(HELM)
	hack/dist '$(VERSION)' '$(DIST_URL)' $(DIST_PLATFORMS)
	$(HELM) package charts/earmark --app-version '$(IMAGE_TAG)' --destination dist

# Runs this machine's archive, and what `go install` gives in a clone, away from the checkout.
.PHONY: check-dist
check-dist: HOST = $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)
check-dist:
	$(MAKE) dist DIST_PLATFORMS=$(HOST) VERSION='$(VERSION)'
	@set -e; dir=$$(mktemp -d); trap 'rm -rf $$dir' EXIT; \
	git clone -q . $$dir/clone; GOBIN=$$dir/installed go -C $$dir/clone install -buildvcs=auto ./cmd/...; \
	tar -xzf 'dist/earmark_$(VERSION)_$(HOST).tar.gz' -C $$dir; cd $$dir; \
	for program in earmark*; do ./$$program --version | grep -F '$(VERSION)'; installed/$$program --version | grep -E ' v[0-9]'; done; \
	./kubectl-earmark --help | grep -m1 'kubectl earmark'
