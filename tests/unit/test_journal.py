from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files.journal import Journal
from ansible_collections.ibfabric.core.plugins.module_utils._system.files import FileChange


def test_way_back_survives_a_second_run_that_ends_before_its_write(tmp_path):
    file, journal = tmp_path / "partitions.conf", Journal.of(tmp_path / "opensm.conf", 1)
    journal.record([FileChange(file, b"verified", b"first")])
    file.write_bytes(b"first")
    journal.record([FileChange(file, b"first", b"second")])
    for content, way_back in ((b"first", [b"verified"]), (b"second", [b"verified"]), (b"someone else's", [])):
        file.write_bytes(content)
        assert [undo.after for undo in journal.way_back()] == way_back
