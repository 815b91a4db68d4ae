# Labels each GPU node with its vendor and its number of GPUs. Needs no driver.
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: gpu-pools
spec:
  rules:
    - name: nvidia
      labels:
        gpu.example.com/nvidia: "true"
      labelsTemplate: gpu.example.com/nvidia.count={{ len .pci.device }}
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["10de"]}
            # VGA and 3D controllers, which leaves out NVSwitch and audio functions.
            class: {op: In, value: ["0300", "0302"]}
    - name: amd
      labels:
        gpu.example.com/amd: "true"
      labelsTemplate: gpu.example.com/amd.count={{ len .pci.device }}
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["1002"]}
            # Instinct cards are display controllers or processing accelerators.
            class: {op: In, value: ["0300", "0380", "1200"]}
    - name: intel
      labels:
        gpu.example.com/intel: "true"
      labelsTemplate: gpu.example.com/intel.count={{ len .pci.device }}
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["8086"]}
            # This counts integrated graphics too. List device IDs to leave them out.
            class: {op: In, value: ["0300", "0380"]}
