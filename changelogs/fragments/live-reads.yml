minor_changes:
  - Walking the fabric and reading P_Key tables keep several queries in flight and retry lost ones. libibnetdisc is no longer needed.
  - A task that waits long for a lock or a sweep says so in the host's log and in a warning. A lock's timeout names the process that holds it.
bugfixes:
  - fabric role - the ports are read with the M_Key that the running OpenSM gives out, also when it started without its options file.
  - A damaged record of one OpenSM under ``.ibfabric`` no longer fails every task on the host.
