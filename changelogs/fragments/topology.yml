minor_changes:
  - Dumps, discovery, the topology file, ``ib_fabric_info`` and the inventory plugin read an XDR port as one port with four planes.
  - discover - records each port's MtuCap. The new warning ``small-mtu`` names members that cannot join their group.
  - discover - warns when it sees several subnets, and tells by file and line which lines of the node name map it does not use.
  - The new warning ``ndr-on-upstream`` tells of NDR or XDR links under upstream OpenSM.
  - Host names match with or without their domain, where only one host fits. A name that fits several is an error.
  - topology inventory plugin - ``match_hosts`` adds to the hosts of earlier sources, with or without a domain.
bugfixes:
  - A ``connect`` rule no longer holds between ports that no cables and switches join.
  - Dumps in terminal logs are read when tabs are gone, a pager was used, or lines were wrapped.
  - The node name map is read as infiniband-diags reads it. A GUID's first line counts, and a GUID may be decimal.
  - PortInfo is read and written with the modifier for extended speeds, where a port has them.
