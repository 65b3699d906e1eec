"""The seven playbooks, as operators run them."""

import json
import re

from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from support.labs import DEFAULT_RULE, host
from support.modules import ROOT, only_in_full, run_playbook
from support.sites import GROUP, TENANTS_FILE, Site, git, has_path, tenants, topology_of

DUMP = (ROOT / "tests" / "data" / "six-hosts.topo").read_text()
UNREACHABLE = {"ansible_connection": "ssh", "ansible_ssh_executable": "/nonexistent/ssh"}


def lab_from(start_lab, tmp_path, dump, **parameters):
    (tmp_path / "dump").write_text(dump)
    return start_lab(topology=str(tmp_path / "dump"), **parameters)


@only_in_full
def test_change_and_git_revert_with_restarts_in_order(start_lab, tmp_path):
    lab = start_lab(managers=2, options={"sminfo_polling_timeout": 3000})
    site, (master, standby) = Site(tmp_path / "site", lab), lab.managers
    file = site.folder / "group_vars" / f"{GROUP}.json"
    file.parent.mkdir()

    def commit(variables):
        file.write_text(json.dumps({**variables, "fabric_opensm": {"m_key": "0x5ec2e7aa", "lmc": 1}}))
        git(site.folder, "add", "group_vars")
        git(site.folder, "commit", "-m", "Change")

    git(site.folder, "init")
    commit(tenants())
    checked = site.run("apply", "--check", "--diff", "-vvv", fabric_allow="restart,mass_change").output
    assert ("+blue=0x0010" in checked, "5ec2e7aa" in checked, master.partitions.exists()) == (True, False, False)
    site.run("apply", fabric_allow=["restart", "mass_change"])
    order = [standby.partitions, master.partitions, standby.folder / "opensm.pid", master.folder / "opensm.pid"]
    assert sorted(order, key=lambda path: path.stat().st_mtime_ns) == order

    commit(tenants("node0002", "node[0003-0005]"))
    digest = re.search(r"Plan (\w+):", site.run("plan").output)[1]
    assert "5ec2e7aa" not in "".join(map(str, map(site.output, ("plan.json", "plan.md", "plan.html"))))
    site.run("apply", fabric_plan_digest=digest)
    assert master.tables(3) == ["8020 7fff"]

    git(site.folder, "revert", "--no-edit", "HEAD")
    assert "differs from git in 0x0010, 0x0020" in site.run("verify", fails=True).output
    site.run("apply")
    assert master.tables(3) == ["8010 7fff"]


def test_validate_contacts_no_host_and_refuses_what_it_cannot_check(tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants())
    site.host_variables = {name: {**UNREACHABLE, "opensm_port_guid": host(n)} for n, name in enumerate("ab")}
    site.groups = {"ib_switches": ["leaf9"]}
    output = site.run("validate", "--limit", "a,b").output
    assert "apart: holds" in output
    assert "switch-left-out (warning): this run leaves out leaf9" in output
    assert "leaves out b" in site.run("validate", "--limit", "a", fails=True).output
    site.groups = {"others": ["x"]}
    assert "no host in ib_subnet_managers" in site.run("validate", "--limit", "x", fails=True).output
    assert "no host in nobody" in site.run("validate", fabric_managers_group="nobody", fails=True).output
    assert "Did you mean fabric_partitions" in site.run("validate", fabric_partition=[], fails=True).output
    site.host_variables["b"]["fabric_quarantine"] = ["node0002"]
    assert "a and b differ in fabric_quarantine" in site.run("validate", fails=True).output


def test_adopt_writes_variables_that_change_nothing(start_lab, tmp_path):
    rules = f"{DEFAULT_RULE}{{{{ 7*7 }}}}=0x8010, indx0, ipoib, def=full: {host(2)}, {host(3)}, {host(4)}, 0x99;\n"
    options = {"routing_engine": ["ftree", "minhop"], "m_key": "0x5ec2e7aa", "qos": True}
    site = Site(tmp_path / "site", start_lab(managers=2, partitions=rules, options=options))
    assert "Put vault_opensm_m_key in Vault" in site.run("adopt").output
    assert (site.folder / "group_vars" / GROUP / "fabric.yml").read_text().splitlines()[1:] == [
        "fabric_opensm:",
        '  m_key: "{{ vault_opensm_m_key }}"',
        "  qos: true",
        '  routing_engine: ["ftree", "minhop"]',
        "fabric_opensm_exclusive: true",
        "fabric_hold_quarantine: true",
        'fabric_managed_pkeys: "all"',
        "fabric_partitions:",
        "  - pkey: 0x7fff",
        '    name: "Default"',
        '    members: {full: ["SELF"], limited: ["ALL"]}',
        "    ipoib: true",
        "  - pkey: 0x0010",
        '    name: !unsafe "{{ 7*7 }}"',
        '    members: {full: ["node[0002-0004]", "0x0000000000000099"]}',
        "    ipoib: true",
        "    index0: true",
    ]
    own = (site.folder / "host_vars" / "lab-sm1" / "opensm.yml").read_text()
    assert re.findall(r"\w*sm_priority.*", own) == ["opensm_priority: 1"]
    assert site.run("apply", vault_opensm_m_key="0x5ec2e7aa").output.count("changed=0") == 3


def test_hostile_descriptions_stay_text_and_a_renamed_host_gains_nothing(start_lab, tmp_path):
    (tmp_path / "dump").write_text(DUMP)
    site = Site(tmp_path / "site", topology=load_topology(tmp_path / "dump"))
    site.variables = tenants("node[0001-0002]", "node[0003-0004]")
    hostile = "{{ 7*7 }} <script>'a'; x=0x10:ALL;"
    dump = (
        DUMP.replace("node0005 mlx5_0", "node0001 mlx5_1").replace("leaf0", hostile).replace("node0004 mlx5_0", hostile)
    )
    lab = lab_from(start_lab, tmp_path, dump, managers=[host(0), host(4)])
    site.host_variables = {"lab-sm1": lab.master.variables}

    output = (
        site.run("discover").output
        + site.run("apply", "--diff", fabric_allow="mass_change").output
        + site.run("plan").output
    )
    assert "now calls itself node0001:mlx5_1" in output
    assert lab.master.tables(1, 4, 5) == ["8010 7fff", "8020 7fff", "7fff"]
    assert f'description: "{hostile}"' in site.topology_file.read_text()
    assert "{{ 7*7 }} <script>" in output
    assert "49 <script>" not in output + site.run("verify", fails=True).output
    assert "{{ 7*7 }} &lt;script&gt;" in site.output("plan.html")


def test_replaced_adapter_comes_in_by_acceptance(start_lab, tmp_path):
    (tmp_path / "dump").write_text(DUMP)
    site = Site(tmp_path / "site", topology=load_topology(tmp_path / "dump"), **tenants())
    repaired = lab_from(start_lab, tmp_path, DUMP.replace("a0003", "b0003"), partitions=TENANTS_FILE)
    site.host_variables = {"lab-sm1": repaired.master.variables}

    assert f"0x0002c90300b00031 calls itself node0003:mlx5_0 in place of {host(3)}" in site.run("discover").output
    assert not has_path(repaired.master, host(2), "0x0002c90300b00031")
    site.run("discover", fabric_discover_accept="node0003")
    site.run("apply")
    assert has_path(repaired.master, host(2), "0x0002c90300b00031")


def test_factory_description_is_named_from_the_inventory(start_lab, tmp_path):
    lab = lab_from(start_lab, tmp_path, DUMP.replace("node0005", "localhost"), managers=[host(0), host(5)])
    site = Site(tmp_path / "site", lab)
    site.topology_file.unlink()
    site.groups = {"computers": ["lab-sm2"]}
    site.run("discover", fabric_discover_hosts="computers")
    assert str(load_topology(site.topology_file).names[int(host(5), 16)]) == "lab-sm2:ibsim0"


def test_quarantine_takes_the_link_down_past_an_unreachable_standby(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(partitions=TENANTS_FILE), **tenants())
    site.host_variables = {"down": {"opensm_port_guid": host(1)}, **site.host_variables}

    output = site.run(
        "apply", unreachable=["down"], fabric_quarantine=["node0003"], fabric_allow="link_down:node0003"
    ).output
    assert "down (unreachable): keeps its old files" in output
    assert host(3) not in site.lab.master.partitions.read_text()
    assert host(3) not in site.lab.master.lids()


def test_master_is_left_alone_after_a_standby_fails(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(managers=2), **tenants(), fabric_allow="mass_change,unreachable_manager")
    master, standby = site.lab.managers
    standby.partitions.write_text("a=0x1000 : node01;\n")
    assert "line 1: the member 'node01'" in site.run("apply", fails=True).output

    standby.partitions.unlink()
    (standby.folder / ".partitions.conf.new").mkdir()  # In the way of the write.
    assert "Another manager has failed" in site.run("apply", fails=True).output
    assert not master.partitions.exists()

    standby.partitions.write_text("a=0x1000 : node01;\n")
    assert "counts as unreachable" in site.run("apply", fabric_quarantine="node0003", fabric_allow="mass_change").output
    assert master.tables(2, 3) == ["8010 7fff", "7fff"]


@only_in_full  # The systemd scenario does this on every run.
def test_one_host_manages_two_subnets(start_lab, tmp_path):
    compute, storage = start_lab(name="compute"), start_lab(name="storage", managers=[host(1)])
    site = Site(tmp_path / "site", compute)
    inventory = {
        "compute": {"hosts": compute.result["managers"], "vars": tenants()},
        "storage": {"hosts": storage.result["managers"], "vars": tenants("node[0002-0004]", "node0005")},
    }
    (site.folder / "both.json").write_text(json.dumps(inventory))
    for group, expected in (("compute", ["8020 7fff", "ffff"]), ("storage", ["8020 7fff", "8010 7fff"])):
        variables = f"fabric_managers_group={group} fabric_allow=mass_change"
        run_playbook("-i", site.folder / "both.json", "ibfabric.core.apply", "-e", variables)
        assert [lab.master.tables(4)[0] for lab in (compute, storage)] == expected


@only_in_full  # The smoke test uses the lookup on every run.
def test_lookup_gives_selectors_to_plain_tasks(start_lab, tmp_path):
    site = Site(tmp_path / "site", start_lab(partitions=DEFAULT_RULE))
    members = {"full": "{{ query('ibfabric.core.ports', 'node[0001-0003]', '!node0002') }}"}
    tasks = [{"ibfabric.core.ib_partition": {"pkey": 0x10, "members": members}}, {"ibfabric.core.opensm_sweep": {}}]
    play = {
        "hosts": "all",
        "gather_facts": False,
        "vars": {"fabric_topology": "{{ playbook_dir }}/topology.yml"},
        "tasks": tasks,
    }
    (site.folder / "play.yml").write_text(json.dumps([play]))
    run_playbook("-i", site.lab.result["inventory"], site.folder / "play.yml")
    assert site.lab.master.tables(1, 2, 3) == ["7fff 8010", "7fff", "7fff 8010"]
