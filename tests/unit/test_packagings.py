"""Distributions that this machine is not. Their files and programs are stand-ins."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon import boot, packages, service
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.installation import Installation
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.launcher import launcher_for
from ansible_collections.ibfabric.core.plugins.plugin_utils._backends.opensm import OpenSm
from support.modules import run_module

# Its answers and exit codes are those of dnf 4.14.
DNF = """
case "$3" in nowhere) echo "Error: Unable to find a match: $3" >&2; exit 1;; esac
[ -e "$0.$3" ] && { echo "Nothing to do."; exit; }
[ "$2" = --assumeno ] && { echo "Operation aborted." >&2; exit 1; }
[ "$3" = elusive ] || touch "$0.$3"
"""
SYSTEMCTL = """
echo "$@" >>"$0.log"
case "$1" in
is-enabled) echo disabled; exit 1;;
enable|disable) ! grep -qs "Default-Start: null" "${0%/*}/opensmd";;
esac
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return write


@pytest.mark.parametrize(
    ("system", "folder", "packaging", "config_file"),
    [
        ('ID="rocky"\nID_LIKE="rhel centos fedora"', "/etc/rdma", "redhat", "/etc/rdma/opensm.conf"),
        ('ID="opensuse-leap"\nID_LIKE="suse opensuse"', "/etc/rdma", "suse", "/etc/opensm/opensm.conf"),
        ('ID="sles"\nID_LIKE="suse"', "/etc/opensm", "suse", "/etc/opensm/opensm.conf"),
        ("ID=other", "/etc/opensm", "suse", "/etc/opensm/opensm.conf"),
    ],
)
def test_launcher_alone_does_not_mean_rhels_folder(tmp_path, monkeypatch, system, folder, packaging, config_file):
    (tmp_path / "os-release").write_text(f"{system}\n")
    (tmp_path / "opensm-launch").write_text(f"for conf in {folder}/opensm.conf.[0-9]*; do :; done\n")
    monkeypatch.setattr(service, "_OS_RELEASE", tmp_path / "os-release")
    monkeypatch.setattr(service, "_LAUNCHERS", [tmp_path / "absent", tmp_path / "opensm-launch"])
    monkeypatch.setattr(service, "_UNIT_FOLDERS", [])
    assert service.detect_packaging() == packaging
    assert str(service.packaged_config_file(Installation(), packaging)) == config_file


@pytest.fixture
def init_script(tmp_path, monkeypatch, stand_in):
    stand_in("systemctl", SYSTEMCTL)
    monkeypatch.setattr(boot, "INIT_SCRIPTS", tmp_path)
    monkeypatch.setattr(boot, "_WANTED_AT_BOOT", tmp_path / "multi-user.target.wants")
    return lambda levels: stand_in("opensmd", f"# Default-Start: {levels}\n# Default-Stop: 0 1 2 6\n")


def test_init_script_without_runlevels_is_linked_and_unlinked(init_script, tmp_path):
    init_script("null")
    assert not boot.starts_at_boot("opensmd.service")
    assert boot.failure_to_enable("opensmd.service") is None
    assert (tmp_path / "multi-user.target.wants" / "opensmd.service").is_symlink()
    assert boot.starts_at_boot("opensmd.service")
    for command in boot.stopping_for_good("opensmd.service"):
        subprocess.run(command, check=True)
    assert not boot.starts_at_boot("opensmd.service")
    assert "stop opensmd.service" in (tmp_path / "systemctl.log").read_text()


def test_other_units_are_left_to_systemctl(init_script, stand_in, tmp_path):
    init_script("2 3 4 5")
    assert boot.failure_to_enable("opensmd.service") is None
    assert (tmp_path / "systemctl.log").read_text() == "enable opensmd.service\n"
    stand_in("systemctl", "exit 1")
    assert boot.failure_to_enable("opensm.service") == "systemctl enable opensm.service"


@pytest.mark.parametrize(
    ("stop", "ends_both"), [("kill $(pidof -x opensm)", True), ("killproc -p /run/opensm.pid opensm", False)]
)
def test_init_script_that_stops_by_name_is_not_run_beside_another_daemon(init_script, stand_in, stop, ends_both):
    def state(unit):
        return SimpleNamespace(daemon=SimpleNamespace(unit=unit))

    def instance(running, *others):
        return SimpleNamespace(config_file=opensm.packaged_config_file, port_guid=1, running=running, others=others)

    stand_in("opensmd", f"stop()\n{{\n    {stop}\n}}\nstatus()\n{{\n    pidof opensm\n}}\n")
    opensm, storage = Installation(), state("opensm-0x2.service")
    packaged = service.service_for(opensm, "nvidia", instance(None), False)
    assert packaged.unit == "opensmd.service"
    beside = service.service_for(opensm, "nvidia", instance(None, storage), False)
    assert beside.kind == ("own_unit" if ends_both else "nvidia")
    assert not launcher_for(instance(state(packaged.unit)), packaged, True, None).obstacle
    assert bool(launcher_for(instance(state(packaged.unit), storage), None, True, None).obstacle) is ends_both


def test_rhel_8_is_told_by_its_python(stand_in, tmp_path, monkeypatch):
    stand_in("dnf", DNF)
    monkeypatch.setattr(packages, "_PYTHON_OF_RHEL_8", tmp_path / "platform-python3.6")
    assert not packages.needs_dnf_command()
    stand_in("platform-python3.6", "")
    assert packages.needs_dnf_command()


def test_rhel_8_installs_without_ansibles_package_module(stand_in, tmp_path):
    def run(module, arguments):
        return run_module(module.removeprefix("ibfabric.core."), check=task.check_mode, **arguments)

    stand_in("dnf", DNF)
    task = SimpleNamespace(run=run, check_mode=True)
    install, wanted = OpenSm(task)._install, {"unconfirmed": ["opensm"], "uses_apt": False, "needs_dnf_command": True}
    assert install(wanted)["changed"]
    task.check_mode = False
    assert install(wanted, only_checks=True)["changed"]
    assert not (tmp_path / "dnf.opensm").exists()
    assert [install(wanted)["changed"], install(wanted)["changed"]] == [True, False]


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere", "Unable to find a match: nowhere"), ("elusive", "still has not installed"), ("-y", "not the name")],
)
def test_dnf_that_installs_nothing_fails(stand_in, name, message):
    stand_in("dnf", DNF)
    with pytest.raises(packages.FabricError, match=message):
        packages.install_with_dnf([name], only_checks=False)
