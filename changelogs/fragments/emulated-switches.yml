---
minor_changes:
  - lab - ``lab_switches`` starts emulated MLNX-OS switches on loopback, and adds them to the lab's inventory in ``ib_switches``.
