"""Options, judged by what the installed OpenSM reads back."""

import subprocess

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._formats.command_line import read_command_line
from ansible_collections.ibfabric.core.plugins.module_utils._formats.opensm_conf import (
    edit_options,
    masked,
    meaning,
    misread_lines,
    read_options,
)
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.option_facts import range_of
from ansible_collections.ibfabric.core.plugins.module_utils._model.options import spell_options
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import find_executable, installed_build
from support.modules import corpus, run_module
from support.nvidia import nvidia_like_executable

BUILD = installed_build()


def as_opensm_reads(path, *flags):
    """The options, and OpenSM's complaints."""
    dump = path.with_name("dump")
    run = subprocess.run(
        [find_executable(), "-F", path, *flags, "-c", dump], capture_output=True, text=True, check=True
    )
    complaints = [line for line in run.stdout.splitlines() if any(word in line for word in ("Invalid", "-E-", "Warn"))]
    return read_options(dump.read_bytes()), complaints


def edited(text, **options):
    return edit_options(text.encode(), spell_options(options, BUILD), BUILD).decode()


def test_values_are_written_as_opensm_reads_them(tmp_path):
    wanted = {
        "qos": (True, "TRUE"),
        "sweep_on_trap": ("False", "FALSE"),
        "routing_engine": (["ftree", "minhop"], "ftree,minhop"),
        "qos_vlarb_high": (["0:64", [1, 128]], "0:64,1:128"),
        "qos_sl2vl": ([0] * 15 + [7], "0," * 15 + "7"),
        "log_flags": (0x83, "0x83"),
        "sweep_interval": ("0x10", "16"),
        "part_enforce": (False, "off"),
        "guid": ("00:02:c9:03:00:a0:00:11", "0x0002c90300a00011"),
        "log_prefix": ("{{ 7*7 }} ; 'x' y", "{{ 7*7 }} ; 'x' y"),
        "cc_ca_cong_setting_ccti_timer": (["0 150", "1 75"], "0 150\n1 75"),
    }
    path = tmp_path / "opensm.conf"
    options = {name: given for name, (given, text) in wanted.items()} | {"cc_ca_cong_setting_control_map": 3}
    assert run_module("opensm_config", path=path, options=options)["changed"]
    read_back, complaints = as_opensm_reads(path)
    assert {name: read_back[name] for name in wanted} == {name: text for name, (given, text) in wanted.items()}
    assert not complaints
    assert not run_module("opensm_config", path=path, options=options)["changed"]


@pytest.mark.parametrize("name", [name for name in BUILD.defaults if BUILD.is_number(name) and name != "guid"])
def test_highest_allowed_number_survives(name, tmp_path):
    highest = (range_of(name) or (0, (1 << 64) - 1))[1]
    options = spell_options({"long_transaction_timeout": 0xFFFFFFFF, name: highest, "qos": True}, BUILD)
    (tmp_path / "conf").write_bytes(edit_options(None, options, BUILD))
    read_back, complaints = as_opensm_reads(tmp_path / "conf")
    assert (meaning(name, read_back, BUILD), complaints) == (highest, [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        # Upstream OpenSM ignores it in silence.
        ({"virt_enabled": 2}, "the installed OpenSM has no option 'virt_enabled'"),
        ({"sweep_intervall": 2}, "Did you mean sweep_interval"),
        ({"sm_priority": 99}, "from 0 to 15"),
        ({"force_link_width": 100}, "reserved"),
        ({"console": "socket"}, "one of off, local"),
        ({"sm_priority": True}, "from 0 to 15"),
        ({"sweep_interval": "010"}, "leading zero"),
        ({"qos": "maybe"}, "true or false"),
        ({"routing_engine": "fat_tree"}, "Did you mean ftree"),
        ({"routing_engine": "ar_updn"}, "no engine 'ar_updn'"),
        ({"qos_vlarb_low": [70]}, "YAML reads"),
        ({"qos_sl2vl": [0, 1]}, "16 SLs"),
        ({"part_enforce": "yes"}, "one of both"),
        ({"log_prefix": "a\nqos TRUE"}, "one line"),
        ({"log_prefix": "a#b"}, "without #"),
        ({"log_prefix": "x" * 1100}, "cuts lines"),
        ({"m_key": 1070120300112233}, "decimal or hex"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(FabricError, match=message):
        edited("", **options)


def test_nvidia_options_work_on_its_build_and_count_as_restart(tmp_path):
    options = {"virt_enabled": 2, "routing_engine": "ar_updn", "ar_sl_mask": 1, "qos": True}
    path = tmp_path / "opensm.conf"
    result = run_module("opensm_config", path=path, options=options, executable=nvidia_like_executable(tmp_path))
    assert path.read_text() == "virt_enabled 2\nrouting_engine ar_updn\nar_sl_mask 0x0001\nqos TRUE\n"
    assert result["restart_options"] == ["ar_sl_mask", "routing_engine", "virt_enabled"]


def test_edits_are_in_place():
    text = "# top\r\nlmc 1\r\n  lmc\t\t2   # why\r\nfuture x\r\nqos True\r\nsm_sl 0x1"
    assert edited(text, lmc=3, qos=True, sm_sl=1, sweep_interval=10, fdr10=0) == (
        "# top\r\nlmc 1\r\n  lmc\t\t3   # why\r\nfuture x\r\nqos TRUE\r\nsm_sl 0x1\r\nfdr10 0\r\n"
    )


def test_null_writes_the_default_out():
    assert edited("sweep_interval 5\nlog_prefix x\n", sweep_interval=None, log_prefix=None, lmc=None) == (
        "sweep_interval 10\nlog_prefix (null)\n"
    )


def test_misread_lines_are_named():
    warnings = " ".join(misread_lines("\ufefflmc 1\nqos True\nsm_priority 99\nm_key=0xabc\n".encode(), BUILD))
    for words in (
        r"'\ufefflmc' (line 1)",
        "line 2: OpenSM reads qos 'True' as FALSE",
        "line 3: '99'",
        "'m_key' (line 4)",
    ):
        assert words in warnings
    assert "abc" not in warnings


def test_keys_appear_nowhere(tmp_path):
    path = tmp_path / "opensm.conf"
    path.write_text("# M_Key value\n#m_key 0x0dd5ec\nm_key 0x01d5ec # was 0x0dd5ec\nsm_key=0x5a5ec\nsa_key 0x5a5ecz\n")
    changed = run_module("opensm_config", path=path, options={"m_key": "0x4e35ec", "sm_priority": 1})
    refused = run_module("opensm_config", path=path, options={"m_key": "0x4e35ecz"}, fails=True)
    misspelt = run_module("opensm_config", path=path, options={"m_kye": 0x4E35EC}, fails=True)

    assert "m_key 0x00000000004e35ec" in path.read_text()
    for result in (changed, refused, misspelt):
        assert "5ec" not in result["output"].replace(str(tmp_path), "")
        assert str(0x4E35EC) not in result["output"]
    assert "m_key ******** (new value)\n" in changed["diff"]["after"]
    assert "sm_priority 1\n" in changed["diff"]["after"]
    assert "every user can read it" in changed["warnings"]
    assert masked(b"# M_Key value\nm_key_lease_period 60\n") == "# M_Key value\nm_key_lease_period 60\n"


@pytest.mark.parametrize("line", ["sm_key_old 0xdeadbeef", "#m_key deadbeef03", "#   0xdeadbeef", "m_key0xdeadbeef02"])
def test_stray_keys_are_masked_too(line):
    assert "dead" not in masked(line.encode()) + "".join(misread_lines(line.encode(), BUILD))


def test_lines_that_end_in_cr_alone_are_refused():
    with pytest.raises(FabricError, match="CR alone"):
        edited("sm_priority 5\rqos TRUE\r", sm_priority=6)


def test_new_file_with_a_key_is_private(tmp_path):
    run_module("opensm_config", path=tmp_path / "opensm.conf", options={"m_key": 5})
    assert (tmp_path / "opensm.conf").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "flags",
    ["-p 5 -R ftree", "-p5 -Rftree", "--priority=5 -routing_eng ftree", "-QWp 5", "-l 2 -P /x --Pconfig /y -e -s 7"],
)
def test_command_line_is_read_as_opensm_does(flags, tmp_path):
    (tmp_path / "conf").touch()
    read_back, _complaints = as_opensm_reads(tmp_path / "conf", *flags.split())
    assert read_command_line(flags.split()) == dict(read_back.items() - BUILD.defaults.items())


@pytest.mark.parametrize("original", corpus("opensm-conf"))
def test_real_files_take_an_edit_with_all_else_unchanged(original, tmp_path):
    path = tmp_path / "opensm.conf"
    path.write_bytes(original.read_bytes())
    before, _complaints = as_opensm_reads(path)
    run_module("opensm_config", path=path, options={"sweep_interval": 77})

    def other_lines(file):
        return [line for line in file.read_bytes().splitlines() if not line.startswith(b"sweep_interval")]

    assert as_opensm_reads(path)[0] == {**before, "sweep_interval": "77"}
    assert other_lines(path) == other_lines(original)
