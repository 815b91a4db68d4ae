apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata: {name: cel-health}
spec:
  rules:
    - name: gpu-missing
      when: cel.bind(n, pci.function.filter(d, d.vendor == "10de").size(), n > 0 && n < 8)
      labels: {cel-gpu-missing: "true"}
    - name: link-narrowed
      when: pci.function.exists(d, has(d.max_link_width) && int(d.current_link_width) < int(d.max_link_width))
      labels: {cel-link-narrowed: "true"}
    - name: fabric-up
      when: infiniband.port.size() > 0 && infiniband.port.all(p, p.state == "ACTIVE")
      labels: {cel-fabric-up: "true"}
    - name: minimum-kernel
      when: version(kernel.version.full) >= version("6.6")
      labels: {cel-kernel-supported: "true"}
    - name: driver-ready
      when: '"nvidia" in kernel.loadedmodule && "KVM" in kernel.config'
      labels: {cel-driver-ready: "true"}
---
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata: {name: cel-sizes}
spec:
  nodeSelector:
    matchLabels: {kubernetes.io/os: linux}
  rules:
    - name: gpus
      labelExpressions:
        cel-gpus: pci.device.filter(d, d.vendor == "10de").size()
    - name: disk-space
      labelExpressions:
        cel-disk-tb: storage.disk.map(d, int(d.size_gb)).sum() / 1000
    - name: memory-class
      labelExpressions:
        cel-memory: 'int(memory.total.gib) > 1024 ? "large" : "standard"'
    - name: cpus
      labelExpressions:
        cel-cpus: numa.node.map(n, int(n.cpu_count)).sum()
    - name: placement
      when: '"topology.kubernetes.io/zone" in node.label'
      labelExpressions:
        cel-placement: node.label["topology.kubernetes.io/zone"] + "." + system.dmiid.product_name
