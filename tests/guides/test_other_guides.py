"""The guides beside the path."""

import re
import shutil

import yaml

from support.guides import Reader
from support.labs import host, wait_until
from support.modules import ROOT, only_in_full

GPU01, GPU03, STOR01 = 2, 4, 10


def connect(reader, name, variables):
    (reader.folder / "host_vars" / name).mkdir(parents=True)
    (reader.folder / "host_vars" / name / "lab.yml").write_text(yaml.safe_dump(variables))


def test_cabling(start_lab, tmp_path):
    reader = Reader(shutil.copytree(ROOT / "examples" / "new-cluster", tmp_path / "site"))

    def manager_starts():
        connect(reader, "gpu01", start_lab(topology=str(reader.folder / "mended.txt")).master.variables)

    reader.follow("cabling.md", manager_starts=manager_starts)
    assert '"store01":' in (reader.folder / "topology.yml").read_text()


def test_explaining(isolated):
    isolated.follow("explaining.md", cable_fails=lambda: isolated.lab.console("Unlink", GPU03))
    environment = isolated.run("env -i bash -c '. ./gpu01.sh; env'")
    slot = isolated.lab.master.slots(isolated.lab.master.lids()[host(GPU01)]).index("0030")
    assert {f"NCCL_IB_PKEY={slot}", "NCCL_IB_HCA==mlx5_0:1"} <= set(environment.splitlines())


def test_first_partition(newcomer):
    newcomer.follow("first-partition.md")
    assert newcomer.lab.master.tables(GPU01, GPU03) == ["ffff 8010", "ffff"]


def test_ipoib(isolated):
    python, lab = isolated.home / "python", isolated.lab
    enter = f"{lab.master.folder}/run env SIM_HOST={lab.node_id(STOR01)}"
    python.write_text(f'#!/bin/sh\nexec {enter} python "$@"\n')
    python.chmod(0o755)
    connect(isolated, "stor01", {**lab.master.variables, "ansible_python_interpreter": str(python)})
    isolated.follow("ipoib.md")
    assert '"port_guid": "0x0002c90300a000a1"' in isolated.output


@only_in_full
def test_standby_managers(isolated):
    master, standby = isolated.lab.managers
    standby.stop()
    standby.partitions.unlink()
    isolated.run("sed -i /ib-sm2/d hosts.yml; rm host_vars/ib-sm2/opensm.yml")

    def master_stops():
        master.stop()
        wait_until(lambda: standby.state == "master", 120)

    isolated.follow("standby-managers.md", standby_starts=standby.start_as_standby, master_stops=master_stops)
    assert standby.tables(GPU01) == ["8010 0030 7fff"]


@only_in_full
def test_hung_hosts(isolated):
    master = isolated.lab.master
    isolated.follow("hung-hosts.md", gpu03_hangs=lambda: isolated.lab.hang(GPU03))
    assert re.search(r"PhysLinkState:\.+Disabled", master.tool("smpquery", "-D", "portinfo", "0,1", "4"))
    assert master.slots("-D", "0,1,21,2,5")[:2] == ["7fff", "0000"]


@only_in_full
def test_maintenance(adopted):
    adopted.follow("maintenance.md")
    assert [(each.folder / "hop-weights.conf").read_text() for each in adopted.lab.managers] == ["", ""]
