minor_changes:
  - lab - ``lab_strict`` makes the simulator check M_Keys, time packets out, and have the table sizes and enforcement bits of real devices. ``lab_agent_latency`` slows its devices down, and its console can hang a host.
  - rehearse - the twin is a strict lab, with the table sizes that the topology states.
bugfixes:
  - lab - a dump with a router on a link other than 4x starts a lab, and so does a topology whose first host has no cable.
