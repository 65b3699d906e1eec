---
minor_changes:
  - Every playbook and role warns of a variable whose name is a slip away from one of the collection's, and suggests
    that one (``misspelt-variable``).
  - Playbooks that do not ask the managers check the names of options against the known builds of OpenSM
    (``unknown-option``).
  - Playbooks, roles and modules warn of a P_Key that is written without ``0x``, such as ``101`` or ``0101``, and give
    its readings (``bare-key``).
  - A selector such as ``acme`` or ``[acme]`` gets the hint ``@acme`` where the inventory has that group.
  - The plan names the line and the cause of a partitions file or QoS policy that OpenSM rejects (``rejected-file``).
bugfixes:
  - A variable that one of the collection's is made from is no longer refused for having a similar name.
security_fixes:
  - The error for an unknown option no longer shows a key that was typed into the name, as in ``m_key:0x1234``.
