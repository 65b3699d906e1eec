---
namespace: ibfabric
name: core
version: 0.3.0
readme: README.md
authors:
  - The ibfabric.core maintainers
description: InfiniBand partitions, OpenSM settings and port splits, applied without a restart and proved by reading the ports
license:
  - GPL-3.0-or-later
tags: [infiniband, opensm, ufm, hpc, networking, infrastructure, linux]
repository: unpublished # Galaxy requires a value.
dependencies: {}
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - changelogs/config.yaml
  - changelogs/fragments
  - extensions
  - pyproject.toml
  - tests
  - tools
  - uv.lock
