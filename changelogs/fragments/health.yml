---
minor_changes:
  - The playbook ``health`` compares the fabric, or a saved dump, with the topology file or a cabling plan. It reports missing,
    miscabled, unplanned and slow links, wrong rails and growing error counters as text, JSON, CSV, HTML and Prometheus metrics.
  - With ``fabric_verify_cabling``, ``verify`` also fails on what ``health`` finds.
  - With ``fabric_discover_from``, ``discover`` needs no inventory.
