apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: accelerators}
spec:
  rules:
    - name: gpu-nvidia
      labels: {gpu-nvidia: "true"}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["10de"]}, class: {op: In, value: ["0300", "0302"]}}}
    - name: gpu-h100
      labels: {gpu-h100: "true"}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["10de"]}, device: {op: In, value: ["2330", "2331"]}}}
    - name: gpu-amd
      labels: {gpu-amd: "true"}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["1002"]}, class: {op: In, value: ["0300", "0380", "1200"]}}}
    - name: gpu-intel
      labels: {gpu-intel: "true"}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["8086"]}, class: {op: In, value: ["0300", "0380"]}}}
      matchAny:
        - matchFeatures: [{feature: kernel.loadedmodule, matchExpressions: {i915: {op: Exists}}}]
        - matchFeatures: [{feature: kernel.loadedmodule, matchExpressions: {xe: {op: Exists}}}]
    - name: qat
      labels: {qat: "true"}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["8086"]}, class: {op: In, value: ["0b40"]}, device: {op: In, value: ["4940", "4942"]}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: cpu}
spec:
  rules:
    - name: avx512
      labels: {avx512: "true"}
      matchFeatures:
        - {feature: cpu.cpuid, matchExpressions: {AVX512F: {op: Exists}, AVX512VL: {op: Exists}}}
    - name: amx
      labels: {amx: "true"}
      matchFeatures:
        - {feature: cpu.cpuid, matchExpressions: {AMXTILE: {op: Exists}, AMXINT8: {op: Exists}}}
    - name: virtualization
      labels: {virtualization: "true"}
      matchAny:
        - matchFeatures: [{feature: cpu.cpuid, matchExpressions: {VMX: {op: Exists}}}]
        - matchFeatures: [{feature: cpu.cpuid, matchExpressions: {SVM: {op: Exists}}}]
    - name: cpu-vendor
      labels: {cpu-vendor: "@cpu.model.vendor_id"}
      matchFeatures:
        - {feature: cpu.model, matchExpressions: {vendor_id: {op: Exists}}}
    - name: multi-socket
      labels: {multi-socket: "true"}
      matchFeatures:
        - {feature: cpu.topology, matchExpressions: {socket_count: {op: Gt, value: ["1"]}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: drivers}
spec:
  rules:
    - name: driver-nvidia
      labels: {driver-nvidia: "true"}
      matchFeatures:
        - {feature: kernel.loadedmodule, matchExpressions: {nvidia: {op: Exists}, nvidia_uvm: {op: Exists}}}
    - name: driver-rdma
      labels: {driver-rdma: "true"}
      matchFeatures:
        - {feature: kernel.loadedmodule, matchExpressions: {ib_uverbs: {op: Exists}, rdma_ucm: {op: Exists}}}
    - name: driver-vfio
      labels: {driver-vfio: "true"}
      matchFeatures:
        - {feature: kernel.enabledmodule, matchExpressions: {vfio_pci: {op: Exists}}}
    - name: driver-wireguard
      labels: {driver-wireguard: "true"}
      matchFeatures:
        - {feature: kernel.enabledmodule, matchExpressions: {wireguard: {op: Exists}}}
    - name: driver-optional
      labels: {driver-optional: "true"}
      matchFeatures:
        - {feature: kernel.loadedmodule, matchExpressions: {optional_7: {op: Exists}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: kernel}
spec:
  rules:
    - name: kernel-realtime
      labels: {kernel-realtime: "true"}
      matchFeatures:
        - {feature: kernel.config, matchExpressions: {PREEMPT_RT: {op: In, value: ["y"]}}}
    - name: kernel-bpf
      labels: {kernel-bpf: "true"}
      matchFeatures:
        - {feature: kernel.config, matchExpressions: {BPF_SYSCALL: {op: In, value: ["y"]}}}
    - name: kernel-kvm
      labels: {kernel-kvm: "true"}
      matchFeatures:
        - {feature: kernel.config, matchExpressions: {KVM: {op: In, value: ["y", "m"]}}}
        - {feature: kernel.loadedmodule, matchExpressions: {kvm: {op: Exists}}}
    - name: kernel-recent
      labels: {kernel-recent: "true"}
      matchFeatures:
        - {feature: kernel.version, matchExpressions: {major: {op: In, value: ["6"]}, minor: {op: Gt, value: ["5"]}}}
    - name: kernel-hz
      labels: {kernel-hz: "@kernel.config.HZ"}
      matchFeatures:
        - {feature: kernel.config, matchExpressions: {HZ: {op: Exists}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: memory}
spec:
  rules:
    - name: numa
      labels: {numa: "true"}
      matchFeatures:
        - {feature: memory.numa, matchExpressions: {is_numa: {op: IsTrue}}}
    - name: hugepages
      labels: {hugepages: "true"}
      matchFeatures:
        - {feature: memory.hugepages, matchExpressions: {enabled: {op: IsTrue}}}
    - name: no-swap
      labels: {no-swap: "true"}
      matchFeatures:
        - {feature: memory.swap, matchExpressions: {enabled: {op: IsFalse}}}
    - name: nvdimm
      labels: {nvdimm: "true"}
      matchFeatures:
        - {feature: memory.nv, matchExpressions: {devtype: {op: In, value: ["nd_dax"]}}}
    - name: cache-allocation
      labels: {cache-allocation: "true"}
      matchFeatures:
        - {feature: cpu.rdt, matchExpressions: {RDTL3CA: {op: IsTrue}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: network}
spec:
  rules:
    - name: mellanox
      labels: {mellanox: "true"}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["15b3"]}, class: {op: In, value: ["0200", "0207"]}}}
    - name: sriov
      labels: {sriov: "true"}
      matchFeatures:
        - {feature: network.device, matchExpressions: {sriov_totalvfs: {op: Gt, value: ["0"]}}}
    - name: fast-network
      labels: {fast-network: "true"}
      matchFeatures:
        - {feature: network.device, matchExpressions: {operstate: {op: In, value: ["up"]}, speed: {op: Gt, value: ["40000"]}}}
    - name: bonded
      labels: {bonded: "true"}
      matchFeatures:
        - {feature: network.virtual, matchExpressions: {name: {op: InRegexp, value: ["^bond[0-9]+$"]}}}
    - name: jumbo-frames
      labels: {jumbo-frames: "true"}
      matchFeatures:
        - {feature: network.device, matchExpressions: {mtu: {op: GtLt, value: ["8000", "10000"]}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: peripherals}
spec:
  rules:
    - name: nvme
      labels: {nvme: "true"}
      matchFeatures:
        - {feature: storage.block, matchExpressions: {name: {op: InRegexp, value: ["^nvme"]}, rotational: {op: In, value: ["0"]}}}
    - name: spinning-disk
      labels: {spinning-disk: "true"}
      matchFeatures:
        - {feature: storage.block, matchExpressions: {rotational: {op: In, value: ["1"]}}}
    - name: zoned-disk
      labels: {zoned-disk: "true"}
      matchFeatures:
        - {feature: storage.block, matchExpressions: {zoned: {op: NotIn, value: ["none"]}}}
    - name: coral
      labels: {coral: "true"}
      matchAny:
        - matchFeatures: [{feature: usb.device, matchExpressions: {vendor: {op: In, value: ["1a6e", "18d1"]}}}]
        - matchFeatures: [{feature: pci.device, matchExpressions: {vendor: {op: In, value: ["1ac1"]}}}]
    - name: console
      labels: {console: "true"}
      matchFeatures:
        - {feature: usb.device, matchExpressions: {class: {op: In, value: ["03"]}, vendor: {op: In, value: ["046b"]}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: system}
spec:
  rules:
    - name: debian
      labels: {debian: "true"}
      matchFeatures:
        - {feature: system.osrelease, matchExpressions: {ID: {op: In, value: ["debian"]}}}
    - name: os-supported
      labels: {os-supported: "true"}
      matchFeatures:
        - {feature: system.osrelease, matchExpressions: {VERSION_ID: {op: In, value: ["13", "24.04"]}}}
    - name: product
      labels: {product: "@system.dmiid.product_name"}
      matchFeatures:
        - {feature: system.dmiid, matchExpressions: {product_name: {op: Exists}}}
    - name: canary
      labels: {canary: "true"}
      matchFeatures:
        - {feature: system.name, matchExpressions: {nodename: {op: InRegexp, value: ["00$"]}}}
    - name: no-selinux
      labels: {no-selinux: "true"}
      matchFeatures:
        - {feature: kernel.selinux, matchExpressions: {enabled: {op: IsFalse}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: templates}
spec:
  rules:
    - name: nic-models
      labelsTemplate: |
        {{ range .pci.device }}nic-{{ .vendor }}-{{ .device }}=true
        {{ end }}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {class: {op: InRegexp, value: ["^02"]}}}
    - name: gpu-count
      labelsTemplate: gpu-count={{ len .pci.device }}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["10de"]}, class: {op: In, value: ["0302"]}}}
    - name: nvme-count
      labelsTemplate: nvme-count={{ len .storage.block }}
      matchFeatures:
        - {feature: storage.block, matchExpressions: {name: {op: InRegexp, value: ["^nvme"]}}}
    - name: amx-units
      labelsTemplate: |
        {{ range .cpu.cpuid }}unit-{{ .Name }}=true
        {{ end }}
      matchFeatures:
        - {feature: cpu.cpuid, matchName: {op: InRegexp, value: ["^AMX"]}}
    - name: firmware
      annotations: {firmware: tracked}
      matchFeatures:
        - {feature: system.dmiid, matchExpressions: {bios_version: {op: Exists}}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: workloads}
spec:
  rules:
    - name: has-fabric
      vars: {has-fabric: "true"}
      matchFeatures:
        - {feature: pci.device, matchExpressions: {vendor: {op: In, value: ["15b3"]}}}
        - {feature: kernel.loadedmodule, matchExpressions: {mlx5_core: {op: Exists}}}
    - name: training
      labels: {training: "true"}
      matchFeatures:
        - {feature: rule.matched, matchExpressions: {has-fabric: {op: IsTrue}, gpu-nvidia: {op: IsTrue}}}
    - name: inference
      labels: {inference: "true"}
      matchAny:
        - matchFeatures: [{feature: rule.matched, matchExpressions: {amx: {op: IsTrue}}}]
        - matchFeatures: [{feature: rule.matched, matchExpressions: {gpu-nvidia: {op: IsTrue}}}]
    - name: low-latency
      labels: {low-latency: "true"}
      matchFeatures:
        - {feature: rule.matched, matchExpressions: {kernel-realtime: {op: IsTrue}, hugepages: {op: IsTrue}}}
    - name: pool
      labels: {pool: "general"}
      matchFeatures:
        - {feature: kernel.version, matchExpressions: {major: {op: Exists}}}
