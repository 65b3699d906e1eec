---
minor_changes:
  - The playbook ``selfcheck`` compares what the collection reads from a fabric with infiniband-diags, and writes a
    report with versions and without keys. It needs only an inventory.
  - The playbook ``audit`` checks on the ports and the running managers whether a tenant can get around its partitions.
    It also writes its result in the shape that NVIDIA's cloud validation reads.
