minor_changes:
  - lab - ``lab_strict`` makes the simulator check M_Keys, time packets out, and have the table sizes and enforcement bits of real devices. ``lab_agent_latency`` slows its devices down, and its console can hang a host.
