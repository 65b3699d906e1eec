"""NVIDIA's documented behaviour, imitated over upstream's daemon; and unusual daemons and hosts."""

import re
import shlex
import shutil
import subprocess

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.installation import Installation
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.qos_options import has_qos, options_in_force
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.routing_engine import fall_back
from support.changes import empty_plan, planned
from support.labs import DEFAULT_RULE, ISOLATING_DEFAULT, host, tenant, wait_until
from support.modules import COLLECTIONS, SHARED, only_in_full, run_module
from support.nvidia import STOCK_DEFAULTS, nvidia_like_executable, nvidia_like_python
from support.sites import GROUP, append, read_yaml

ABSENT_HOST = 99
NVIDIAS_FILE = SHARED / "corpus" / "opensm-conf" / "nvidia-5x-fasrc-2024.conf"


@pytest.fixture
def under_nvidia(tmp_path):
    def run(manager, module, **arguments):
        build = nvidia_like_executable(tmp_path, master_sm_priority=14, sweep_every_hup_signal="TRUE")
        return run_module(module, python=nvidia_like_python(manager), executable=build, **arguments)

    return run


@pytest.mark.parametrize(
    ("options", "member", "table"),
    [({}, 1, "7fff 8010"), ({"qos": True}, 1, "7fff 8010"), ({}, ABSENT_HOST, "7fff")],
    ids=["tables change", "with QoS", "no table changes"],
)
def test_change_of_partitions_needs_no_heavy_sweep(start_lab, under_nvidia, options, member, table):
    manager = start_lab(partitions=DEFAULT_RULE, options=options).master
    result = under_nvidia(manager, "internal_opensm", **manager.role_arguments(partitions=[tenant(0x10, member)]))
    assert (result["signals_sent"], result["ports_verified"]) == (1, 11)
    assert manager.tables(1) == [table]


def test_change_of_options_still_needs_one(start_lab, under_nvidia):
    manager = start_lab(partitions=DEFAULT_RULE).master
    arguments = manager.role_arguments(partitions=[tenant(0x10, 1)], options={"subnet_timeout": 17}, timeout=3)
    assert "did not start a sweep" in under_nvidia(manager, "internal_opensm", fails=True, **arguments)["msg"]


def test_raised_priority_does_not_hide_that_the_option_is_loaded(start_lab, under_nvidia):
    manager = start_lab(partitions=DEFAULT_RULE).master
    dump = manager.folder / "opensm-subnet.lst"
    assert under_nvidia(manager, "opensm_config", options={"sm_priority": 5})["changed"]
    for _sweep in range(2):  # Someone else signals it.
        earlier = dump.stat().st_mtime_ns
        subprocess.run(["kill", "-HUP", str(manager.pid)], check=True)
        wait_until(lambda earlier=earlier: dump.stat().st_mtime_ns > earlier and dump.stat().st_size)
        result = under_nvidia(manager, "opensm_config", options={"sm_priority": 5})
    assert not result["changed"]


@only_in_full
def test_master_that_has_raised_its_priority_keeps_the_fabric(start_tenant_site, tmp_path):
    site = start_tenant_site(managers=2)
    site.host_variables["lab-sm2"]["opensm_priority"] = 9
    for raised, takes_over in ((14, False), (5, True)):
        site.variables["opensm_executable"] = str(nvidia_like_executable(tmp_path, master_sm_priority=raised))
        planned(site)
        assert any("lab-sm2 will take over" in message for message in site.findings().values()) == takes_over


def test_crash_helper_is_neither_counted_nor_signalled(start_lab, tmp_path):
    """SIGHUP would end this one."""
    manager = start_lab(partitions=DEFAULT_RULE).master
    program = shutil.copy(shutil.which("bash"), tmp_path / "opensm")
    command = ["osm_crashd", "-c", "echo; read", "--config", manager.options]
    with subprocess.Popen(command, executable=program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as helper:
        helper.stdout.readline()
        assert [daemon["pid"] for daemon in manager.module("opensm_info")["daemons"]] == [manager.pid]
        assert manager.module("opensm_sweep")["pid"] == manager.pid
        assert helper.poll() is None


def test_default_engine_is_the_builds(start_lab, tmp_path):
    """Upstream's daemon routes with minhop, as NVIDIA's does when ar_updn finds no roots."""
    (tmp_path / "weights").touch()
    options = {"force_log_flush": True, "hop_weights_file": str(tmp_path / "weights")}
    manager = start_lab(hosts=40, options=options).master
    build = str(nvidia_like_executable(tmp_path, **STOCK_DEFAULTS, qos="TRUE"))
    state = Installation(build).daemon_using(manager.options, None)
    assert (fall_back(state), has_qos(options_in_force(state))) == (("ar_updn", "minhop"), True)
    assert fall_back(Installation().daemon_using(manager.options, None)) is None

    spine = re.search(r"(0x\w{16}).*spine", manager.tool("ibswitches"))[1]
    drain = {"targets": [spine], "executable": build, "check": True}
    assert "ar_updn cannot drain" in manager.module("ib_route_around", **drain)["warnings"]
    append(manager.options, "routing_engine minhop\n")
    manager.restart()
    assert "under use_ucast_cache" in manager.module("ib_route_around", **drain)["warnings"]


@only_in_full
def test_fall_back_from_an_engine_that_nothing_names_only_warns(start_tenant_site, tmp_path):
    site = start_tenant_site(options={"force_log_flush": True})
    site.variables["opensm_executable"] = str(nvidia_like_executable(tmp_path, **STOCK_DEFAULTS))
    assert "fallen back from ar_updn to minhop" in site.run("verify").words


@only_in_full
@pytest.mark.skipif(not NVIDIAS_FILE.exists(), reason="the shared corpus is absent")
def test_adopt_takes_nvidias_options_file(start_tenant_site, tmp_path):
    site = start_tenant_site()
    master, build = site.lab.master, {"opensm_executable": str(nvidia_like_executable(tmp_path))}
    stock = re.sub(r"(?m)^\w+ .*/.*\n", "", NVIDIAS_FILE.read_text())  # Its paths are this machine's own.
    master.options.write_text(stock + master.options.read_text())
    master.restart()
    site.variables = dict(build)
    site.run("adopt", fabric_adopt_dir="adopted")
    site.variables.update(read_yaml(site.folder / "adopted" / "group_vars" / GROUP / "fabric.yml"))
    site.host_variables["lab-sm1"].update(read_yaml(site.folder / "adopted" / "host_vars" / "lab-sm1" / "opensm.yml"))
    assert site.variables["fabric_opensm"].items() >= {"fdr10": 255, "routing_engine": "ar_updn"}.items()
    empty_plan(site)


def test_daemon_without_a_guid_tells_its_port(start_lab):
    manager = start_lab(partitions="Default=0x7fff : ALL=full;\n").master
    manager.options.write_text(re.sub(r"(?m)^guid .*\n", "", manager.options.read_text()))
    manager.restart()
    (daemon,) = manager.module("opensm_info")["daemons"]
    assert (daemon["port_guid"], daemon["bound_port_guid"]) == (None, host(0))

    def limit(number, **arguments):
        members = {"limited": [host(number)]}
        return manager.module("ib_partition", pkey=0x7FFF, members=members, members_mode="add", **arguments)

    assert "would cost the subnet manager" in limit(0, fails=True)["msg"]
    assert "full member" not in limit(1)["warnings"]
    manager.module("opensm_sweep")
    assert manager.tables(0, 1, 2) == ["ffff", "7fff", "ffff"]


def test_role_knows_the_port_of_a_stopped_daemon(start_lab):
    manager = start_lab(partitions="Default=0x7fff : ALL=full;\n").master
    manager.stop()
    for number, fails in ((0, True), (1, False)):
        manager.apply(
            partitions=[{"pkey": 0x7FFF, "members": {"full": ["ALL"], "limited": [host(number)]}}], fails=fails
        )
    manager.restart()
    assert manager.tables(0, 1, 2) == ["ffff", "7fff", "ffff"]


def test_both_keys_are_turned_on_and_off_by_the_role(manager):
    partitions = [ISOLATING_DEFAULT, {"pkey": 0x10, "members": {"both": [host(1)]}}]
    for is_on, table in ((True, "7fff 0010 8010"), (False, "7fff 8010")):
        manager.apply(partitions=partitions, options={"allow_both_pkeys": is_on}, allow_restart=True)
        assert manager.tables(0, 1, 2) == ["ffff", table, "7fff"]


@only_in_full
@pytest.mark.parametrize("managers", [1, 2])
def test_both_keys_are_turned_on_and_off_by_apply(start_tenant_site, managers):
    """Most ports have only the default key, and none of them counts as changing when the option goes on."""
    site = start_tenant_site(hosts=12, managers=managers)
    site.variables["fabric_partitions"][1]["members"] = {"both": ["node0002"], "full": ["node0003"]}
    for is_on, consent, table in (
        (True, ["restart"], "0010 7fff 8010"),
        (False, ["restart", "mass_change"], "8010 7fff"),
    ):
        site.variables["fabric_opensm"] = {"allow_both_pkeys": is_on}
        site.run("apply", fabric_allow=consent)
        assert site.lab.master.tables(2, 3, 9) == [table, "8010 7fff", "7fff"]
        site.run("verify")


@only_in_full
def test_advice_under_both_keys_mends_the_default_key(start_lab):
    """This history of slots costs the port its limited default key, however often OpenSM sweeps."""
    first, *others, last = (
        DEFAULT_RULE + rules.format(host(1))
        for rules in (
            "Default=0x7fff : {0}=both;\nblue=0x10 : {0}=limited;\n",
            "",
            "Default=0x7fff : {0}=full;\nblue=0x10, indx0 : {0}=full;\n",
            "Default=0x7fff, indx0 : {0}=limited;\nblue=0x10 : {0}=full;\n",
            "Default=0x7fff : {0}=both;\n",
        )
    )
    manager = start_lab(partitions=first, options={"allow_both_pkeys": True}).master
    for text in others:
        manager.partitions.write_text(text)
        manager.module("opensm_sweep")
    manager.partitions.write_text(last)
    message = manager.module("opensm_sweep", fails=True)["msg"]
    assert "Restart it." in message
    assert "keep_pkey_indexes" not in message
    manager.restart()
    manager.module("opensm_sweep")
    assert manager.tables(1) == ["ffff 7fff"]


def test_libibumad_reports_is_sm_disabled_and_the_sa_gets_that_device(manager):
    """The lab's sysfs is a folder, to which XDR's second device is added. Nothing can be sent through that one."""
    script = """
import os, pathlib, shutil
from ansible_collections.ibfabric.core.plugins.module_utils._live import local_ports, sa_client
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.port_choice import choose_port
local_ports.local_ports()
devices = pathlib.Path(f"sys-{os.getpid()}/sys/class/infiniband")
(shutil.copytree(devices / "ibsim0", devices / "a_first") / "ports/1/cap_mask").write_text("0xa751ec48\\n")
chosen = choose_port(local_ports.local_ports(), None, None, "port")[0]
try:
    sa_client.open_sa_client(chosen, sa_client.SaAddress(1, 0, 0), 1)
except sa_client.FabricError as error:
    print(chosen.device, error)
"""
    output = manager.tool("env", f"PYTHONPATH={COLLECTIONS}", manager.folder / "python", "-c", script)
    assert output.startswith("ibsim0 cannot open a_first port 1 for queries")


@only_in_full
def test_observer_reads_through_the_port_that_the_topology_has(start_tenant_site):
    """Its first device is on another subnet, and nothing can be sent through that one."""
    site = start_tenant_site()
    master, hooks = site.lab.master, site.folder / "hooks"
    hooks.mkdir()
    (hooks / "sitecustomize.py").write_text(
        "import ctypes, os, pathlib, shutil\n"
        "ctypes.CDLL('libibumad.so.3').umad_get_cas_names(ctypes.create_string_buffer(160), 8)\n"
        "devices = pathlib.Path(f'sys-{os.getpid()}/sys/class/infiniband')\n"
        "port = shutil.copytree(devices / 'ibsim0', devices / 'a_storage') / 'ports/1'\n"
        "(port / 'gids/0').write_text('fe80:0000:0000:0000:0e42:a1ff:fe28:0050')\n"
    )
    python = hooks / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH={hooks} exec {master.folder}/python "$@"\n')
    python.chmod(0o755)
    master.stop()
    site.add_observer("observer", master)
    site.others["observer"].variables["ansible_python_interpreter"] = str(python)
    site.fail("plan", "no manager is master")  # It got past the reading.
    site.others["observer"].variables["opensm_port_guid"] = "0x0e42a1fffe280050"
    site.fail("plan", "cannot open a_storage")


# The service's files move into a folder of the test's, and only this lab's daemon counts, as the unit's.
_WITH_FILES_IN = """
import dataclasses, pathlib, runpy, sys
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon import boot, process, service
folder, unit, find = pathlib.Path(sys.argv.pop(1)), sys.argv.pop(1), process._daemon_at
boot.INIT_SCRIPTS = service.INIT_SCRIPTS = folder
boot._WANTED_AT_BOOT, service._SYSCONFIG = folder / "wants", folder / "sysconfig"
service._UNIT_FOLDERS, service._LAUNCHERS = [], [folder / "opensm-launch"]
def daemon_at(*where):
    daemon = find(*where)
    return dataclasses.replace(daemon, unit=unit) if daemon and folder.parent in daemon.config_file.parents else None
process._daemon_at = daemon_at
runpy.run_module(sys.argv.pop(), run_name="__main__", alter_sys=True)
"""


@pytest.mark.parametrize(
    ("kind", "unit", "file"), [("nvidia", "opensmd.service", "opensmd"), ("suse", "opensm.service", "opensm-launch")]
)
def test_role_starts_the_service_for_good_and_converges(manager, tmp_path, kind, unit, file):
    folder, code = tmp_path / "service", shlex.quote(_WITH_FILES_IN)
    folder.mkdir()
    programs = {
        file: "# Default-Start: null",
        "systemctl": f'case "$1" in restart) exec {manager.folder}/restart;; is-enabled) cat "$0.enabled";;\n'
        'enable) [ "$2" != opensmd.service ] && echo enabled >"$0.enabled";; esac',
        "python": f"PATH={folder}:$PATH exec {manager.folder}/python -c {code} {folder} {unit} $2",
    }
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    build = nvidia_like_executable(tmp_path, partition_config_file=manager.partitions)
    arguments = {"step": "apply", "manage_service": True, "executable": build, "partitions": [tenant(0x10, 1)]}
    manager.stop()
    first, second = (run_module("internal_opensm", python=folder / "python", **arguments) for _run in range(2))
    assert (first["changed"], second["changed"], second["service"]["kind"]) == (True, False, kind)
    assert (folder / "wants" / unit).is_symlink() == (kind == "nvidia")
    assert manager.tables(1) == ["ffff 8010"]
