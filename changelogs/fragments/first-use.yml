---
minor_changes:
  - lab - warns when changed variables make it build a running lab anew.
  - fabric role - the first line of a plan says when a switch reboots.
bugfixes:
  - fabric role - a range with a colon, such as ``gpu[01:04]``, gets an error that shows how to write it.
  - fabric role - a ``!`` in ``fabric_quarantine`` or ``fabric_also_quarantine`` no longer takes ports out of the other list.
  - fabric role - warns when ``link_down`` names a host that is off, and when ``-e fabric_quarantine`` lets a host back in.
