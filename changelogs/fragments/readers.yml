---
minor_changes:
  - Large partitions files and topology files are read and edited several times faster.
  - fabric role - plans no longer slow down for host names with several numbers, such as ``r12n034``.
  - Files and counts beyond any real fabric are refused at once. See ``docs/limits.md``.
bugfixes:
  - >-
    opensm role - lines of the service's settings are no longer lost when the marker that ends the role's block is missing.
  - >-
    opensm role - Debian's ``PORTS`` keeps its other ports after ``export``, before a semicolon and with CRLF line ends.
    A value that cannot be extended safely is refused.
  - >-
    fabric role - a dump or topology file in which a port has two GUIDs, or two ports have one, is refused.
    So is a damaged row of ``ibnetdiscover -p``, which was dropped in silence.
  - fabric role - ``discover`` keeps a switch's loopback plug, and writes a readable file when a dump has an unknown speed.
  - fabric role - a name in single or curly quotes in a node name map is refused, where it was ignored.
  - >-
    fabric role - digits beside a range are part of the name, as in Slurm. ``node1[8-10]`` is node18, node19 and node110.
    It used to select every host from node18 to node110.
