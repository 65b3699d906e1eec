minor_changes:
  - >-
    apply - changes ``m_key``, ``sm_key`` and the protection level on a fabric with standbys, and asks for the consent
    ``restart`` where a standby must stop for that. The verdict has the claim ``keys``.
  - Ports are read with their own keys under NVIDIA's ``m_key_per_port``, and standbys get the master's record of them.
bugfixes:
  - A new ``m_key`` in the options file is no longer sent to ports that still have the old one.
  - At most two queries are in flight to one device, with four tries of a second each, so that slow switches lose none.
  - A switch that closes its SSH connection first no longer fails the task.
