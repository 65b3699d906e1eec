---
minor_changes:
  - lab - ``lab_switches`` starts emulated MLNX-OS switches on loopback, and adds them to the lab's inventory in ``ib_switches``.
  - rehearse - the switches' splits, settings and partitions are applied to emulated twins, and a switch that is the first manager runs
    the twin's OpenSM. The verdict has a claim for switches, and lists them under ``emulated``. What a switch would refuse, such as a port
    that it lacks, now fails the rehearsal.
