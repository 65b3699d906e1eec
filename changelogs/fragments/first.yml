release_summary: Partitions and OpenSM settings, verified on the ports, and a lab to try them in.
