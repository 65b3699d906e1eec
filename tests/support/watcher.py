"""Run on a lab's manager: reads files and P_Key blocks without pause, with none of the collection's code.

The argument is {"files": [path], "ports": {name: [LID, directed route]}}. Each line on standard input gets a line of
JSON: every value seen since the last such line, the values of a reading made after it, and the number of readings.
"""

import ctypes
import json
import select
import sys
from pathlib import Path

CLASSES, PKEY_TABLE, BLOCKS = (0x01, 0x81), 0x16, 2
PAUSE_SECONDS = 0.02


class Watcher:
    def __init__(self, files, ports):
        self.files, self.ports, self.seen, self.readings = files, ports, {}, 0
        self.mad = ctypes.CDLL("libibmad.so.5")
        self.mad.mad_rpc_open_port.restype = self.mad.smp_query_via.restype = ctypes.c_void_p
        self.port = ctypes.c_void_p(self.mad.mad_rpc_open_port(None, 0, (ctypes.c_int * 2)(*CLASSES), 2))

    def block(self, ways, number, tries):
        """A link that is down breaks a directed route, and a port that OpenSM has dropped loses its LID."""
        for kind, way in [*enumerate(ways)] * tries:
            address, data = ctypes.create_string_buffer(256), ctypes.create_string_buffer(64)
            self.mad.ib_resolve_portid_str_via(
                address, ctypes.create_string_buffer(way.encode()), kind, None, self.port
            )
            if self.mad.smp_query_via(data, address, PKEY_TABLE, number, 0, self.port):
                return data.raw.hex(" ", 2)
        return None

    def read(self, tries):
        now = {name: Path(name).read_text() if Path(name).exists() else "" for name in self.files}
        for name, ways in self.ports.items():
            now.update({f"{name}/{number}": self.block(ways, number, tries) for number in range(BLOCKS)})
        for name, value in now.items():
            if value is not None:
                self.readings += 1
                self.seen.setdefault(name, set()).add(value)
        return now

    def run(self):
        while True:
            if not select.select([sys.stdin], [], [], PAUSE_SECONDS)[0]:
                self.read(tries=1)
            elif sys.stdin.readline():
                now = self.read(tries=10)
                print(json.dumps({"seen": self.seen, "now": now, "readings": self.readings}, default=list), flush=True)
                self.seen, self.readings = {}, 0
            else:
                return


if __name__ == "__main__":
    Watcher(**json.loads(sys.argv[1])).run()
