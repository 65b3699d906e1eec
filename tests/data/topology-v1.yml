# Written by ibfabric.core.discover. Partitions and rules get their names from this file.
format_version: 1
hosts:
  "cpu01":
    - {device: "mlx5_0", guid: "0x0002c90300a00031", node: "0x0002c90300a00030", port: 1, pkeys: 128, to: "0x0002c90200b00000", to_port: 4, speed: "4xHDR"}
  "cpu02":
    - {device: "mlx5_0", guid: "0x0002c90300a00041", node: "0x0002c90300a00040", port: 1, pkeys: 128, to: "0x0002c90200b00000", to_port: 5, speed: "4xHDR"}
  "cpu03":
    - {device: "mlx5_0", guid: "0x0002c90300a00051", node: "0x0002c90300a00050", port: 1, pkeys: 128, to: "0x0002c90200b00000", to_port: 6, speed: "4xHDR"}
  "cpu04":
    - {device: "mlx5_0", guid: "0x0002c90300a00061", node: "0x0002c90300a00060", port: 1, pkeys: 128, to: "0x0002c90200b00001", to_port: 1, speed: "4xHDR"}
  "cpu05":
    - {device: "mlx5_0", guid: "0x0002c90300a00071", node: "0x0002c90300a00070", port: 1, pkeys: 128, to: "0x0002c90200b00001", to_port: 2, speed: "4xHDR"}
  "cpu06":
    - {device: "mlx5_0", guid: "0x0002c90300a00081", node: "0x0002c90300a00080", port: 1, pkeys: 128, to: "0x0002c90200b00001", to_port: 3, speed: "4xHDR"}
  "cpu07":
    - {device: "mlx5_0", guid: "0x0002c90300a00091", node: "0x0002c90300a00090", port: 1, pkeys: 128, to: "0x0002c90200b00001", to_port: 4, speed: "4xHDR"}
  "cpu08":
    - {device: "mlx5_0", guid: "0x0002c90300a000a1", node: "0x0002c90300a000a0", port: 1, pkeys: 128, to: "0x0002c90200b00001", to_port: 5, speed: "4xHDR"}
  "cpu09":
    - {device: "mlx5_0", guid: "0x0002c90300a000b1", node: "0x0002c90300a000b0", port: 1, pkeys: 128, to: "0x0002c90200b00001", to_port: 6, speed: "4xHDR"}
  "cpu10":
    - {device: "mlx5_0", guid: "0x0002c90300a000c1", node: "0x0002c90300a000c0", port: 1, pkeys: 128, to: "0x0002c90200b00002", to_port: 1, speed: "4xHDR"}
  "cpu11":
    - {device: "mlx5_0", guid: "0x0002c90300a000d1", node: "0x0002c90300a000d0", port: 1, pkeys: 128, to: "0x0002c90200b00002", to_port: 2, speed: "4xHDR"}
  "cpu12":
    - {device: "mlx5_0", guid: "0x0002c90300a000e1", node: "0x0002c90300a000e0", port: 1, pkeys: 128, to: "0x0002c90200b00002", to_port: 3, speed: "4xHDR"}
  "cpu13":
    - {device: "mlx5_0", guid: "0x0002c90300a000f1", node: "0x0002c90300a000f0", port: 1, pkeys: 128, to: "0x0002c90200b00002", to_port: 4, speed: "4xHDR"}
  "cpu14":
    - {device: "mlx5_0", guid: "0x0002c90300a00101", node: "0x0002c90300a00100", port: 1, pkeys: 128, to: "0x0002c90200b00002", to_port: 5, speed: "4xHDR"}
  "cpu15":
    - {device: "mlx5_0", guid: "0x0002c90300a00111", node: "0x0002c90300a00110", port: 1, pkeys: 128, to: "0x0002c90200b00002", to_port: 6, speed: "4xHDR"}
  "cpu16":
    - {device: "mlx5_0", guid: "0x0002c90300a00121", node: "0x0002c90300a00120", port: 1, pkeys: 128, to: "0x0002c90200b00003", to_port: 1, speed: "4xHDR"}
  "ib-sm1":
    - {device: "mlx5_0", guid: "0x0002c90300a00001", node: "0x0002c90300a00000", port: 1, pkeys: 128, to: "0x0002c90200b00000", to_port: 1, speed: "4xHDR"}
  "ib-sm2":
    - {device: "mlx5_0", guid: "0x0002c90300a00011", node: "0x0002c90300a00010", port: 1, pkeys: 128, to: "0x0002c90200b00000", to_port: 2, speed: "4xHDR"}
  "login1":
    - {device: "mlx5_0", guid: "0x0002c90300a00021", node: "0x0002c90300a00020", port: 1, pkeys: 128, to: "0x0002c90200b00000", to_port: 3, speed: "4xHDR"}
  "med1":
    - {device: "mlx5_0", guid: "0x0002c90300a00131", node: "0x0002c90300a00130", port: 1, pkeys: 128, to: "0x0002c90200b00003", to_port: 2, speed: "4xHDR"}
  "med2":
    - {device: "mlx5_0", guid: "0x0002c90300a00141", node: "0x0002c90300a00140", port: 1, pkeys: 128, to: "0x0002c90200b00003", to_port: 3, speed: "4xHDR"}
  "med3":
    - {device: "mlx5_0", guid: "0x0002c90300a00151", node: "0x0002c90300a00150", port: 1, pkeys: 128, to: "0x0002c90200b00003", to_port: 4, speed: "4xHDR"}
  "stor1":
    - {device: "mlx5_0", guid: "0x0002c90300a00161", node: "0x0002c90300a00160", port: 1, pkeys: 128, to: "0x0002c90200b00003", to_port: 5, speed: "4xHDR"}
  "stor2":
    - {device: "mlx5_0", guid: "0x0002c90300a00171", node: "0x0002c90300a00170", port: 1, pkeys: 128, to: "0x0002c90200b00003", to_port: 6, speed: "4xHDR"}
unnamed_ports:
switches:
  - {guid: "0x0002c90200b00000", description: "leaf0", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200b00001", description: "leaf1", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200b00002", description: "leaf2", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200b00003", description: "leaf3", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200c00000", description: "spine0", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200c00001", description: "spine1", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200c00002", description: "spine2", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200c00003", description: "spine3", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200c00004", description: "spine4", ports: 40, pkeys: 8, enforced_pkeys: 32}
  - {guid: "0x0002c90200c00005", description: "spine5", ports: 40, pkeys: 8, enforced_pkeys: 32}
switch_links:
  - {from: "0x0002c90200b00000", port: 21, to: "0x0002c90200c00000", to_port: 1, speed: "4xHDR"}
  - {from: "0x0002c90200b00000", port: 22, to: "0x0002c90200c00001", to_port: 1, speed: "4xHDR"}
  - {from: "0x0002c90200b00000", port: 23, to: "0x0002c90200c00002", to_port: 1, speed: "4xHDR"}
  - {from: "0x0002c90200b00000", port: 24, to: "0x0002c90200c00003", to_port: 1, speed: "4xHDR"}
  - {from: "0x0002c90200b00000", port: 25, to: "0x0002c90200c00004", to_port: 1, speed: "4xHDR"}
  - {from: "0x0002c90200b00000", port: 26, to: "0x0002c90200c00005", to_port: 1, speed: "4xHDR"}
  - {from: "0x0002c90200b00001", port: 21, to: "0x0002c90200c00000", to_port: 2, speed: "4xHDR"}
  - {from: "0x0002c90200b00001", port: 22, to: "0x0002c90200c00001", to_port: 2, speed: "4xHDR"}
  - {from: "0x0002c90200b00001", port: 23, to: "0x0002c90200c00002", to_port: 2, speed: "4xHDR"}
  - {from: "0x0002c90200b00001", port: 24, to: "0x0002c90200c00003", to_port: 2, speed: "4xHDR"}
  - {from: "0x0002c90200b00001", port: 25, to: "0x0002c90200c00004", to_port: 2, speed: "4xHDR"}
  - {from: "0x0002c90200b00001", port: 26, to: "0x0002c90200c00005", to_port: 2, speed: "4xHDR"}
  - {from: "0x0002c90200b00002", port: 21, to: "0x0002c90200c00000", to_port: 3, speed: "4xHDR"}
  - {from: "0x0002c90200b00002", port: 22, to: "0x0002c90200c00001", to_port: 3, speed: "4xHDR"}
  - {from: "0x0002c90200b00002", port: 23, to: "0x0002c90200c00002", to_port: 3, speed: "4xHDR"}
  - {from: "0x0002c90200b00002", port: 24, to: "0x0002c90200c00003", to_port: 3, speed: "4xHDR"}
  - {from: "0x0002c90200b00002", port: 25, to: "0x0002c90200c00004", to_port: 3, speed: "4xHDR"}
  - {from: "0x0002c90200b00002", port: 26, to: "0x0002c90200c00005", to_port: 3, speed: "4xHDR"}
  - {from: "0x0002c90200b00003", port: 21, to: "0x0002c90200c00000", to_port: 4, speed: "4xHDR"}
  - {from: "0x0002c90200b00003", port: 22, to: "0x0002c90200c00001", to_port: 4, speed: "4xHDR"}
  - {from: "0x0002c90200b00003", port: 23, to: "0x0002c90200c00002", to_port: 4, speed: "4xHDR"}
  - {from: "0x0002c90200b00003", port: 24, to: "0x0002c90200c00003", to_port: 4, speed: "4xHDR"}
  - {from: "0x0002c90200b00003", port: 25, to: "0x0002c90200c00004", to_port: 4, speed: "4xHDR"}
  - {from: "0x0002c90200b00003", port: 26, to: "0x0002c90200c00005", to_port: 4, speed: "4xHDR"}
