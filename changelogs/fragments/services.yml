---
bugfixes:
  - opensm - on Debian, OpenSM did not start at boot if the `PORTS` line had `export` or a comment, which systemd misreads.
  - opensm - an `opensmd` script that stops OpenSM by name is no longer run while another subnet's daemon runs on the host.
