# Reports a data-centre GPU whose PCIe link has fewer lanes than the card supports.
# A card in a narrower slot always has: leave such nodes out with a nodeSelector.
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata:
  name: narrow-pcie-link
spec:
  rules:
    - name: find
      varExpressions:
        narrow_links: |
          pci.function
            .filter(f, f.class in ["0302", "1200"] && has(f.current_link_width) && has(f.max_link_width))
            .filter(f, int(f.current_link_width) < int(f.max_link_width))
            .map(f, f.address + " has " + f.current_link_width + " of " + f.max_link_width + " lanes")
            .join(", ")
    - name: narrow
      when: rule.matched.narrow_links != ""
      for: 5m
      conditions:
        - type: PCIeLinkNarrow
          reason: FewerLanes
          messageExpression: rule.matched.narrow_links
