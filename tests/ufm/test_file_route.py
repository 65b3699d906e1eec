"""partitions.conf.user_ext and the sync script."""

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files.ufm_guard import refuse_ufm_generated
from ansible_collections.ibfabric.core.plugins.module_utils._system.files import locked
from support.labs import ISOLATING_DEFAULT, host, tenant
from support.modules import corpus, start_module
from support.requests import request
from support.ufm.calls import failure, step

THEIRS = "# The scheduler's\nvlan1=0x1001, ipoib, defmember=full : ALL_CAS;\n"
OWNED = {"exclusive": True, "managed_pkeys": "0x1-0xfff"}


def first_time(ufm, commands):
    """A sync command that does this once, and is UFM's script from then on."""
    return ["sh", "-c", f"cd {ufm.folder}; [ -e once ] && exec {ufm.script}; touch once; {commands}"]


def test_edits_the_fragment_and_keeps_the_rest(ufm):
    ufm.user_ext.write_text(THEIRS)
    ufm.regenerate()
    partitions = [ISOLATING_DEFAULT, tenant(0x10, 1, name="blue")]
    plan = step(ufm.files, partitions, step="plan")
    assert plan["commands"] == [f"write {ufm.user_ext}", f"run {ufm.script}"]
    assert ufm.user_ext.read_text() == THEIRS
    assert not (ufm.user_ext.parent / ".ibfabric").exists()

    done = step(ufm.files, partitions, backup=True)
    assert done["partitions_after"] == plan["partitions_after"]
    assert [each["name"] for each in done["partitions_after"]] == ["management", "vlan1", "blue"]
    assert ufm.user_ext.read_text().startswith(THEIRS)
    assert "0x7fff" not in ufm.user_ext.read_text()
    with open(done["backup_file"]) as backup:
        assert backup.read() == THEIRS
    assert not step(ufm.files, partitions)["changed"]
    step(ufm.files, [], **OWNED)
    assert "blue" not in ufm.generated.read_text()


@pytest.mark.parametrize(
    ("commands", "words"),
    [
        ("true", "does not have 0x0010 as asked"),
        ("echo no licence; exit 3", "status 3, and said 'no licence'"),
        ("./sync_partitions_conf.sh; echo 'x=0x5 : gpu01;' >> conf/opensm/partitions.conf", "OpenSM rejects it"),
    ],
)
def test_a_merge_that_goes_wrong_is_undone(ufm, commands, words):
    step(ufm.files, [tenant(0x10, 1)])
    before = ufm.user_ext.read_text(), ufm.generated.read_text()
    message = str(failure(ufm.files, [tenant(0x10, 2)], sync_command=first_time(ufm, commands)))
    assert words in message
    assert "is back, and" in message
    assert (ufm.user_ext.read_text(), ufm.generated.read_text()) == before
    assert not step(ufm.files, [tenant(0x10, 1)])["changed"]


def test_a_script_that_hangs_is_stopped(ufm):
    error = failure(ufm.files, [tenant(0x10, 1)], sync_command=first_time(ufm, "sleep 200"), timeout=1)
    assert "did not end in 1 s" in str(error)
    assert not ufm.user_ext.read_text()


def test_a_run_that_is_killed_between_write_and_sync_is_finished_by_the_next(ufm):
    step(ufm.files, [tenant(0x10, 1), tenant(0x20, 2)])
    dying = {**ufm.files, "sync_command": ["sh", "-c", "kill -KILL $PPID"]}
    process = start_module("internal_ufm", step="apply", partitions=[tenant(0x10, 1)], **dying, **OWNED)
    process.communicate()
    assert host(2) not in ufm.user_ext.read_text()
    assert host(2) in ufm.generated.read_text()
    assert step(ufm.files, [tenant(0x10, 1)], **OWNED)["commands"] == [f"run {ufm.script}"]
    assert host(2) not in ufm.generated.read_text()
    assert not step(ufm.files, [tenant(0x10, 1)], **OWNED)["changed"]


def test_an_undo_keeps_what_others_wrote_since_an_unfinished_run(ufm):
    assert "failed too" in str(failure(ufm.files, [tenant(0x10, 1)], sync_command=["false"]))
    ufm.user_ext.write_text(THEIRS)
    failure(ufm.files, [tenant(0x10, 1)], sync_command=["false"])
    assert ufm.user_ext.read_text() == THEIRS


@pytest.mark.parametrize("text", [THEIRS.replace("\n", "\r\n"), "\ufeff" + THEIRS])
def test_a_fragment_from_windows_that_opened_the_fabric_is_mended(ufm, text):
    ufm.user_ext.write_bytes(text.encode())
    ufm.regenerate()
    result = step(ufm.files, [ISOLATING_DEFAULT, tenant(0x10, 1)])
    assert [each["members"]["full"] for each in result["partitions_before"]] == [["ALL", "SELF"]]
    assert [each["pkey"] for each in result["partitions_after"]] == ["0x7fff", "0x1001", "0x0010"]


def test_a_rule_that_opensm_takes_for_a_comment_does_not_count(ufm):
    ufm.user_ext.write_bytes(b"# open\rDefault=0x7fff : ALL=full;\n")
    ufm.regenerate()
    assert not step(ufm.files, [ISOLATING_DEFAULT])["changed"]


@pytest.mark.parametrize("path", [each for each in corpus("partitions") if (each.id or "").startswith("ufm-")])
def test_published_extension_files_keep_their_partitions(ufm, path):
    ufm.user_ext.write_bytes(path.read_bytes())
    ufm.regenerate()
    result = step(ufm.files, [tenant(0x7000, 1)])
    assert len(result["partitions_before"]) > 1
    assert result["partitions_after"][:-1] == result["partitions_before"]


def test_keys_that_ufm_defines_are_out_of_reach(ufm):
    step(ufm.files, [tenant(0x20, 2)])
    step(ufm.login, [tenant(0x10, 1), tenant(0x20, 3)])
    before = ufm.user_ext.read_text()
    for partitions, options in [([tenant(0x10, 2)], {}), ([tenant(0x20, 2)], {}), ([], OWNED)]:
        assert "which UFM defines itself" in str(failure(ufm.files, partitions, **options))
    quarantine = request(quarantine=[int(host(1), 16)])
    assert "Take the quarantined ports out" in str(failure(ufm.files, fabric=quarantine))
    assert not step(ufm.files, [tenant(0x10, 1, name="blue")])["changed"]
    assert ufm.user_ext.read_text() == before


def test_nothing_is_written_without_the_script_the_generated_file_or_the_lock(ufm):
    partitions = [tenant(0x10, 1)]
    assert "ufm_sync_command" in str(failure(ufm.files, partitions, sync_command=[str(ufm.folder / "none")]))
    assert "as a list" in str(failure(ufm.files, partitions, sync_command=[f"sh {ufm.script}"]))
    assert "ufm_generated_file" in str(failure(ufm.files, partitions, generated_file=ufm.folder / "none"))
    with locked([ufm.user_ext], 30):
        assert "held the lock" in str(failure(ufm.files, partitions, lock_timeout=0))
    assert not ufm.user_ext.read_text()


def test_the_generated_file_is_never_edited(ufm, tmp_path):
    assert "UFM generates" in str(failure(ufm.files, [tenant(0x10, 1)], user_ext_file=ufm.generated))
    (tmp_path / "link").symlink_to(ufm.generated)
    for path in (ufm.generated, tmp_path / "link", tmp_path / "opt/ufm/files/conf/opensm/partitions.conf"):
        with pytest.raises(FabricError, match="UFM generates"):
            refuse_ufm_generated(path)
    for path in (ufm.user_ext, tmp_path / "etc/opensm/partitions.conf"):
        refuse_ufm_generated(path)
