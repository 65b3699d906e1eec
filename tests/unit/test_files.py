import fnmatch
import os
import subprocess

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.limits import LARGEST_FILE
from ansible_collections.ibfabric.core.plugins.module_utils._system.files import FileChange, commit, locked
from support.labs import DEFAULT_RULE, host, tenant
from support.modules import finish_module, run_module, start_module


@pytest.fixture
def path(tmp_path):
    (tmp_path / "partitions.conf").write_text(DEFAULT_RULE)
    return tmp_path / "partitions.conf"


def test_write_is_a_rename_through_the_link_that_keeps_the_metadata(path, tmp_path):
    link = tmp_path / "elsewhere" / "link.conf"
    link.parent.mkdir()
    link.symlink_to(path)
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 12, 34)
    before = path.stat()

    run_module("ib_partition", path=link, **tenant(0x10, 1))

    after = path.stat()
    assert link.is_symlink()
    assert host(1) in path.read_text()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_ino != before.st_ino
    assert sorted(os.listdir(tmp_path)) == ["elsewhere", "partitions.conf"]


def test_selinux_context_stays(path):
    context = b"system_u:object_r:opensm_conf_t:s0\0"
    try:
        os.setxattr(path, "security.selinux", context)
    except OSError as error:
        pytest.skip(f"cannot label a file here: {error.strerror}")
    run_module("ib_partition", path=path, **tenant(0x10, 1))
    assert os.getxattr(path, "security.selinux") == context


def test_no_launcher_picks_up_a_backup_or_a_temporary_file(tmp_path, monkeypatch):
    """RHEL's launcher once started an OpenSM on a backup."""
    options = tmp_path / "opensm.conf"
    options.write_text("lmc 1\n")
    backup = run_module("opensm_config", path=options, options={"lmc": 2}, backup=True)["backup_file"]
    with open(backup) as file:
        assert file.read() == "lmc 1\n"

    seen = set()
    monkeypatch.setattr(os, "fsync", lambda _descriptor: seen.update(os.listdir(tmp_path)))
    commit(FileChange(options, b"lmc 2\n", b"lmc 3\n"), backup=True)
    assert len(seen) == 3
    assert fnmatch.filter(seen, "[!.]*") == ["opensm.conf"]


def test_check_mode_shows_the_diff_and_writes_nothing(path, tmp_path):
    result = run_module("ib_partition", path=path, check=True, backup=True, **tenant(0x10, 1))
    assert result["changed"]
    assert host(1) in result["diff"]["after"]
    assert (path.read_text(), os.listdir(tmp_path)) == (DEFAULT_RULE, ["partitions.conf"])


def test_file_changed_without_the_lock_is_not_overwritten(path):
    """A pass with an old view once brought removed members back."""
    with pytest.raises(FabricError, match="changed by something that does not take the lock"):
        commit(FileChange(path, b"an older view", b"ours"))
    assert path.read_text() == DEFAULT_RULE


def test_old_view_cannot_bring_removed_members_back(path):
    """A pass with an old view once brought removed members back."""
    run_module("ib_partition", path=path, **tenant(0x10, 1, 2))
    old_view = run_module("ib_partition_info", path=path)
    run_module("ib_partition", path=path, members_mode="remove", **tenant(0x10, 2))

    result = run_module(
        "ib_partition", path=path, partitions=old_view["partitions"], if_checksum=old_view["checksum"], fails=True
    )
    assert "has changed since" in result["msg"]
    assert host(2) not in path.read_text()


def test_lock_is_the_one_that_flock_takes(path, tmp_path):
    with locked([path], timeout=1):
        assert subprocess.run(["flock", "-n", tmp_path, "true"], check=False).returncode == 1
        result = run_module("ib_partition", path=path, lock_timeout=0, fails=True, **tenant(0x10, 1))
        waiting = start_module("ib_partition", path=path, **tenant(0x10, 1))
    assert f"lock on {tmp_path}" in result["msg"]
    assert finish_module(waiting)["changed"]


def test_unusable_paths_are_clear_errors(path, tmp_path):
    os.truncate(path, LARGEST_FILE + 1)
    for bad, words in ((path, "larger than 64 MiB"), (tmp_path, "Is a directory"), (tmp_path / "a/b", "the folder")):
        assert words in run_module("ib_partition", path=bad, fails=True, **tenant(0x10, 1))["msg"]


def test_the_file_that_ufm_generates_is_refused(tmp_path):
    generated = tmp_path / "ufm" / "files" / "conf" / "opensm" / "partitions.conf"
    generated.parent.mkdir(parents=True)
    result = run_module("ib_partition", path=generated, pkey="0x10", members={"full": ["ALL"]}, fails=True)
    assert "UFM generates this file" in result["msg"]
    assert not generated.exists()
