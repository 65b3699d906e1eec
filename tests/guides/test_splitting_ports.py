import tempfile

from ansible_collections.ibfabric.core.plugins.module_utils._lab.lab import manage_lab
from support.guides import Reader


def test_splitting_ports(tmp_path):
    with tempfile.TemporaryDirectory() as sockets:  # The reader's home is too deep for a socket's path.
        reader = Reader(tmp_path / "site", ANSIBLE_PERSISTENT_CONTROL_PATH_DIR=sockets)
        try:
            reader.follow("splitting-ports.md")
        finally:
            left_running = manage_lab({"dir": str(tmp_path / "site" / "lab"), "state": "absent"}, False)["changed"]
    assert not left_running
    assert "hostname leaf0" in (reader.folder / "backups" / "leaf0.cfg").read_text()
