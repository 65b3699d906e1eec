"""Lines for OpenSM's sa_db_file, which stands in for hosts that join, offer and subscribe."""

from support.labs import host

PREFIX = "0xfe80000000000000"


def group(number, mlid, *members, pkey=0xFFFF):
    """The group ff12:abcd::NUMBER. Members are pairs of a host and its join state."""
    return (
        f"MC Group {mlid:#x} : mgid=0xff12abcd00000000:{number:#018x} port_gid=0x0:0x0 qkey=0x1234 mlid={mlid:#x} "
        f"mtu=0x83 tclass=0x7 pkey={pkey:#x} rate=0x83 pkt_life=0x92 sl_flow_hop=0x20012309 scope_state=0x21 "
        "proxy_join=0x0\n"
    ) + "".join(
        f"mcm_port: port_gid={PREFIX}:{host(member)} scope_state={0x20 | state:#x} proxy_join=0x0\n"
        for member, state in members
    )


def service(number, name, pkey=0xFFFF):
    return (
        f"Service Record: id={0x1000 + number:#x} gid={PREFIX}:{host(number)} pkey={pkey:#x} lease=0xffffffff "
        f"key=0x5ec2e75ec2e75ec2:0x5ec2e75ec2e75ec2 name='{name}' data8=0x0102030405060708:0x0 data16=0x0:0x0 "
        "data32=0x0:0x0 data64=0x0:0x0 modified_time=0x0 lease_period=0xffffffff\n"
    )


def subscription(number, trap):
    return (
        f"InformInfo Record: subscriber_gid={PREFIX}:{host(number)} subscriber_enum=0x0 InformInfo: gid=0x0:0x0 "
        f"lid_range_begin=0x3 lid_range_end=0x9 is_generic=0x1 subscribe=0x1 trap_type=0x3 trap_num={trap:#x} "
        "qpn_resp_time_val=0x4d12 node_type=0x000004 rep_addr: lid=0x0001 path_bits=0x00 static_rate=0x00 "
        "remote_qp=0x00000001 remote_qkey=0x80010000 pkey_ix=0x0000 sl=0x00\n"
    )
