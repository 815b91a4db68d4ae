.PHONY: e2e e2e-realnode realnode-programs print-control-plane

HOST_ARCH = $(shell go env GOHOSTARCH)

bin/e2e.test: FORCE
	go test -c -o $@ ./test/e2e

# The tests taint and label every node, so they never fall back on the current context.
run-e2e = env HELM=$(HELM) bin/e2e.test -test.v -test.timeout 20m -test.run '$(E2E_RUN)' \
	-repository '$(IMAGE_REPOSITORY)' -tag '$(IMAGE_TAG)' -context '$(1)'

ifeq ($(E2E_CONTEXT),)
e2e:
	@echo "Name a disposable cluster that has the image: make e2e E2E_CONTEXT=kind-kind. Or, as root: make e2e-realnode" >&2; exit 2
else
e2e: bin/e2e.test $(HELM)
	$(call run-e2e,$(E2E_CONTEXT))
endif

e2e-realnode: bin/e2e.test $(HELM)
	$(MAKE) image ARCHS=$(HOST_ARCH) IMAGE_TAG='$(IMAGE_TAG)'
	hack/realnode/run $(IMAGE_ARCHIVE) $(call run-e2e,realnode) -host-programs dist/linux_$(HOST_ARCH)

# For hack/realnode/install, on a machine without micromamba.
realnode-programs: $(addprefix $(CONTROL_PLANE)/,kube-apiserver kube-controller-manager kube-scheduler kubelet kubectl)

$(CONTROL_PLANE)/kubelet $(CONTROL_PLANE)/kubectl:
	$(call build-control-plane,k8s.io/kubernetes/cmd/$(@F))

print-control-plane:
	@echo $(CONTROL_PLANE)
