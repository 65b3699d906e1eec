"""The playbooks on this scenario's host, where they install the packages and own the service. verify.yml runs it."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from support.changes import Case, empty_plan, planned, prove_cases, snapshot, touched
from support.history import install_earlier_collection, run_earlier
from support.labs import host
from support.sites import Site, tenants, topology_of

pytestmark = pytest.mark.timeout(1200)

PORT = host(0)
DROP_IN = f"/etc/systemd/system/opensm@{PORT}.service.d/10-ibfabric.conf"
CONFIGURATION = ("etc/opensm", "etc/rdma", "etc/default", "etc/sysconfig", "etc/systemd/system")
UNCONFIGURE = f"""
systemctl stop 'opensm*'
for unit in opensm opensmd opensm-{PORT}; do systemctl disable $unit || true; done
rm -rf /etc/opensm/* /etc/opensm/.ibfabric /etc/rdma/opensm.conf /etc/rdma/.ibfabric /etc/sysconfig/opensm
rm -f /etc/systemd/system/opensm*.service /etc/systemd/system/opensm@*/10-ibfabric.conf
rm -f /usr/libexec/opensm-launch /usr/libexec/opensmd /usr/local/sbin/opensm
systemctl daemon-reload
"""


class SystemdSite(Site):
    """The subnet `compute`, whose manager is the container."""

    def __init__(self, folder):
        super().__init__(folder, topology=topology_of(8), **tenants(), fabric_max_change_percent=100)
        self.scenario = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])
        self.login = yaml.safe_load((self.scenario / "hosts.yml").read_text())["ib_subnet_managers"]["vars"]
        self.host_variables = {"compute": {**self.login, "opensm_port_guid": PORT}}

    def shell(self, script):
        options = [*shlex.split(self.login["ansible_ssh_common_args"]), "-p", str(self.login["ansible_port"])]
        command = ["ssh", *options, f"root@{self.login['ansible_host']}", "sh -es"]
        run = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stderr
        return run.stdout

    def files(self):
        root = self.scenario / "root"
        return snapshot(*(root / folder for folder in CONFIGURATION), root=root)

    def packages(self):
        return set(re.findall(r"(?m)^ii +([^\s:]+)", self.shell("dpkg --list")))

    def daemon(self):
        """OpenSM's process id, control group and command line."""
        script = r"""for process in /proc/[0-9]*; do
            grep -qsx opensm $process/comm || continue
            echo $process; cat $process/cgroup; tr '\0' ' ' <$process/cmdline
        done"""
        return self.shell(script)

    def table(self, number):
        query = [self.scenario / "compute" / "sm1" / "run", "smpquery", "--Guid", "pkeys", host(number)]
        output = subprocess.run(query, capture_output=True, text=True, check=True).stdout
        return sorted(re.findall(r"0x(?!0000)(\w{4})", output))


def starts_at_boot(site):
    return DROP_IN in site.files() and site.shell("systemctl is-enabled opensm || true") == "enabled\n"


CASES = [
    Case("opensm_manage_service", True, starts_at_boot, ["restart"]),
    Case("opensm_packages", ["opensm", "infiniband-diags", "tree"], lambda site: "tree" in site.packages()),
    Case(
        "opensm_executable",
        "/usr/local/sbin/opensm",
        lambda site: b"/usr/local/sbin/opensm" in site.files()[DROP_IN][0],
        ["restart"],
        prepare=lambda site: site.shell("cp /usr/sbin/opensm /usr/local/sbin/"),
    ),
    Case(
        "opensm_config_file",
        "/etc/opensm/compute/opensm.conf",
        lambda site: "--config /etc/opensm/compute/opensm.conf" in site.daemon(),
        ["restart"],
    ),
    Case(
        "opensm_packaging",
        "own_unit",
        lambda site: f"opensm-{PORT}.service" in site.daemon(),
        ["restart"],
        prepare=lambda site: site.shell(
            "systemctl disable opensm; systemctl stop 'opensm*'"
        ),  # Else it keeps its unit.
    ),
]


@pytest.fixture
def site(tmp_path):
    site = SystemdSite(tmp_path / "site")
    site.shell(UNCONFIGURE)
    return site


def test_installing_is_a_change_and_a_wrong_digest_installs_nothing(site):
    site.shell("dpkg --purge opensm infiniband-diags tree; systemctl daemon-reload")
    before = site.packages(), site.files()
    site.fail("apply", "0123", fabric_plan_digest="0123")
    assert (site.packages(), site.files()) == before

    plan = planned(site)
    assert "packages" in [change["area"] for change in plan["changes"]]
    assert ("not-installed", "warning") in [(each["id"], each["severity"]) for each in plan["findings"]]
    site.run("verify", fails=True)
    site.run("apply", "--check")
    assert (site.packages(), site.files()) == before

    site.run("apply", fabric_plan_digest=plan["digest"])
    assert (site.table(2), site.table(4), starts_at_boot(site)) == (["7fff", "8010"], ["7fff", "8020"], True)
    empty_plan(site)


def test_variables_of_the_service(site):
    site.run("apply")
    site.shell(f"rm {DROP_IN}; systemctl disable opensm; systemctl daemon-reload")
    site.variables["opensm_manage_service"] = False
    prove_cases(site, CASES, site.files)
    assert site.table(2) == ["7fff", "8010"]


def test_manager_that_the_run_starts_has_its_old_weights_put_back(site):
    site.run("apply", fabric_route_around=["spine0"])
    assert b"spine0" in site.files()["/etc/opensm/hop-weights.conf"][0]
    site.shell("systemctl stop 'opensm*'")
    site.run("apply", fabric_route_around=[])
    assert b"spine0" not in site.files()["/etc/opensm/hop-weights.conf"][0]


@pytest.mark.parametrize(
    ("packaging", "settings"),
    [
        ("debian", DROP_IN),
        ("own_unit", f"/etc/systemd/system/opensm-{PORT}.service"),
        ("redhat", "/etc/sysconfig/opensm"),  # Last, since the stand-in removes Debian's unit.
    ],
)
def test_service_of_an_earlier_version_is_taken_over_as_it_is(site, tmp_path, packaging, settings):
    earlier = install_earlier_collection(tmp_path / "earlier")
    if packaging == "redhat":
        site.shell("set -- redhat\n" + (Path(__file__).parent / "files" / "other-packaging").read_text())
    site.variables.update(opensm_packaging=packaging, opensm_priority=4)
    unconfigured = site.files()
    run_earlier(site, earlier, "apply")
    files, daemon = site.files(), site.daemon()
    assert (settings in touched(unconfigured, files), site.table(2)) == (True, ["7fff", "8010"])

    assert site.run("apply", fabric_allow="restart").changed == []
    assert (site.files(), site.daemon()) == (files, daemon)
    empty_plan(site)
