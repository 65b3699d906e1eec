---
minor_changes:
  - The playbook ``explain`` says from the live fabric whether ``fabric_from`` can talk to ``fabric_to``, and why not.
    With ``fabric_from`` alone it shows a host's ports and keys, and its settings for NCCL, UCX and IPoIB.
  - The lookup ``host_settings`` gives templates those settings.
