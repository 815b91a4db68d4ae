# Pinned programs, built once into the user's cache folder.
USER_CACHE := $(if $(filter Darwin,$(shell uname)),$(HOME)/Library/Caches,$(or $(XDG_CACHE_HOME),$(HOME)/.cache))
TOOLS := $(USER_CACHE)/earmark

KUBERNETES_VERSION := $(shell sed -n 's|.*k8s.io/kubernetes \(v[0-9.]*\).*|\1|p' hack/controlplane/go.mod)
HELM_VERSION := v4.3.2
CONTROLLER_GEN_VERSION := v0.22.0
GOLANGCI_LINT_VERSION := v2.15.0

CONTROL_PLANE := $(TOOLS)/kubernetes-$(KUBERNETES_VERSION)
HELM := $(TOOLS)/helm-$(HELM_VERSION)/helm
CONTROLLER_GEN := $(TOOLS)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

define go-install
@echo "Building $(@F), once, into $(@D)"
GOBIN=$(@D) go install -ldflags '-s -w' $(1)
endef

$(HELM):
	$(call go-install,helm.sh/helm/v4/cmd/helm@$(HELM_VERSION))

$(CONTROLLER_GEN):
	$(call go-install,sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION))

$(GOLANGCI_LINT):
	$(call go-install,github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION))

# Unstamped, the API server reports v0.0.0.
kubernetes-stamp = -X k8s.io/component-base/version.$(1)=$(2)
KUBERNETES_LDFLAGS := -s -w $(call kubernetes-stamp,gitVersion,$(KUBERNETES_VERSION)) $(call kubernetes-stamp,gitMajor,1) \
	$(call kubernetes-stamp,gitMinor,$(word 2,$(subst ., ,$(KUBERNETES_VERSION))))

define build-control-plane
@echo "Building $(@F) from source, once, into $(@D). The API server takes about 10 CPU-minutes."
@cd hack/controlplane && go build -v -ldflags '$(KUBERNETES_LDFLAGS)' -o $@ $(1) 2>&1 | \
	awk '/^go: downloading/ {next} /[ :]/ {print; next} ++n % 100 == 0 {print "  " n " packages compiled"; fflush()}'
@test -x $@
endef

$(CONTROL_PLANE)/etcd:
	$(call build-control-plane,go.etcd.io/etcd/server/v3)

$(CONTROL_PLANE)/kube-%:
	$(call build-control-plane,k8s.io/kubernetes/cmd/$(@F))

.PHONY: control-plane
control-plane: $(HELM) $(if $(KUBEBUILDER_ASSETS),,$(CONTROL_PLANE)/etcd $(CONTROL_PLANE)/kube-apiserver) \
	$(if $(wildcard $(KUBEBUILDER_ASSETS)/kube-controller-manager),,$(CONTROL_PLANE)/kube-controller-manager)

# internal/testenv asks where a program is.
path-of-%:
	@echo $(if $(filter helm,$*),$(HELM),$(CONTROL_PLANE)/$*)
