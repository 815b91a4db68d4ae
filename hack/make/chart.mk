.PHONY: generate-deploy lint-chart

generate: generate-deploy
lint: lint-chart

lint-chart: $(HELM)
	$(HELM) lint --quiet --strict charts/earmark

# Each folder's values.yaml says how it differs from the chart's defaults.
generate-deploy: $(HELM)
	@set -e; for values in deploy/*/values.yaml; do \
		manifests=$$($(HELM) template earmark charts/earmark --namespace earmark --no-hooks --values $$values); \
		{ echo "# Generated from charts/earmark by make generate. Do not edit."; \
		  printf '%s\n' "$$manifests" | sed '/^# Source: /d; /managed-by: Helm$$/d; /^$$/d'; } >$$(dirname $$values)/earmark.yaml; \
	done
