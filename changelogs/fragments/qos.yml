---
minor_changes:
  - opensm role - the new variable ``opensm_qos`` applies a QoS policy and lane tables, and verifies paths and ports.
  - opensm role - a new install gets an empty ``hop_weights_file``, so that links can be drained without a restart.
  - opensm role - applying a change no longer works out the plan twice.
  - opensm_sweep - with the option ``qos`` on, it waits for the end of the sweep and verifies path records and the
    ports' SL-to-VL and arbitration tables.
  - ib_partition, opensm role - removing a partition that the QoS policy names is refused, as is any other change of
    partitions after which OpenSM would drop the policy.
