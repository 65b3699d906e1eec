"""Run on a lab's host: sends queries to the first switch with libibumad alone, and prints how many were answered.

The arguments are the number of queries, how many are in flight, and the tries of each under one transaction id.
"""

import ctypes
import struct
import sys
from collections import Counter

TIMED_OUT = 110


def main(count, in_flight, most_tries):
    umad = ctypes.CDLL("libibumad.so.3")
    port = umad.umad_open_port(None, 0)
    agent = umad.umad_register(port, 0x81, 1, 0, None)
    start = umad.umad_size()
    buffer = ctypes.create_string_buffer(start + 256)
    tries, statuses = Counter(), {}

    def send(transaction):
        tries[transaction] += 1
        buffer.raw = bytes(start + 256)
        umad.umad_set_addr(buffer, 0xFFFF, 0, 0, 0)
        struct.pack_into(">4B3xBQH14xI93xB", buffer, start, 1, 0x81, 1, 1, 1, transaction, 0x10, 0xFFFFFFFF, 1)
        assert umad.umad_send(port, agent, buffer, 256, 200, 0) == 0

    while len(statuses) < count:
        while len(tries) < count and len(tries) - len(statuses) < in_flight:
            send(len(tries) + 1)
        assert umad.umad_recv(port, buffer, ctypes.byref(ctypes.c_int(256)), 30_000) >= 0, "neither answer nor timeout"
        (transaction,), status = struct.unpack_from(">I", buffer, start + 12), umad.umad_status(buffer)
        assert transaction not in statuses, "an answer after the timeout"
        assert status in (0, TIMED_OUT)
        if status and tries[transaction] < most_tries:
            send(transaction)
        else:
            statuses[transaction] = status
    print(list(statuses.values()).count(0))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
