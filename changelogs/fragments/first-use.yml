---
minor_changes:
  - lab - warns when changed variables make it build a running lab anew.
  - fabric role - the first line of a plan says when a switch reboots.
bugfixes:
  - fabric role - a range with a colon, such as ``gpu[01:04]``, gets an error that shows how to write it.
