"""The plan is the whole change, and a person can read the run."""

import json
import re

import pytest

from support.changes import (
    empty_plan,
    files_of,
    planned,
    prove_change,
    routes_in_use,
    subnet_timeout,
    touched,
    uplinks_in_use,
)
from support.labs import DEFAULT_RULE, host, tenant, wait_until
from support.qos import on_key
from support.sites import DEFAULT, GROUP, Site, append, git, partition, read_yaml, tenants, topology_of

LEAF0, SPINE0, SPINE1 = "0x0002c90200b00000", "0x0002c90200c00000", "0x0002c90200c00001"
MOVE = tenants("node0002", "node[0003-0005]")
WRONG_PLURAL = r"(?<![\d,.])\b1 (managers|ports|rules|switches|members|hosts|changes|files|partitions)\b"


def unmanaged_options(plan):
    return {each["subject"]: each["severity"] for each in plan["findings"] if each["id"] == "unmanaged-option"}


def option(manager, name):
    """None where the file leaves it at its default."""
    values = re.findall(rf"(?m)^{name} (.*)", manager.options.read_text())
    return values[-1] if values else None


def prove_routing_file(site, variable, file_name, reviewed_value, later_value):
    """The later value comes into git after the review."""
    master = site.lab.master
    site.variables[variable] = reviewed_value
    reviewed = planned(site)
    assert reviewed["changed"]
    site.variables[variable], before = later_value, files_of(site.lab)
    site.fail("apply", reviewed["digest"], fabric_plan_digest=reviewed["digest"])
    assert files_of(site.lab) == before

    pid = master.pid
    plan = prove_change(site, lambda: files_of(site.lab))
    assert [change["target"] for change in plan["changes"]] == [str(master.folder / file_name)]
    assert (plan["digest"] != reviewed["digest"], master.pid) == (True, pid)
    empty_plan(site)


def test_another_root_guid_is_planned(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(fabric_opensm={"routing_engine": "updn"}, opensm_root_guids=[SPINE0])
    site.run("apply", fabric_allow="restart")
    assert uplinks_in_use(site.lab.master) == {"21"}
    prove_routing_file(site, "opensm_root_guids", "root-guids.conf", [SPINE0, SPINE1], [SPINE1])
    wait_until(lambda: uplinks_in_use(site.lab.master) == {"22"})


@pytest.mark.only_in_full
def test_other_preloaded_routes_are_planned(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    lids = {number: int(master.lids()[host(number)]) for number in (4, 5)}

    def routes(*ports):
        return routes_in_use(master, LEAF0, dict(zip(lids.values(), ports)))

    def ports_in_use():
        table = master.tool("ibroute", "-n", "-D", "0,1")
        return [int(port) for lid in lids.values() for port in re.findall(rf"(?m)^{lid:#06x} (\d+)", table)]

    site.variables.update(fabric_opensm={"routing_engine": "file"}, opensm_preloaded_routes=routes(21, 21))
    site.run("apply", fabric_allow="restart")
    assert ports_in_use() == [21, 21]
    prove_routing_file(site, "opensm_preloaded_routes", "routes.conf", routes(21, 22), routes(22, 22))
    wait_until(lambda: ports_in_use() == [22, 22])


def test_another_node_name_needs_consent_and_then_restarts(start_tenant_site):
    site = start_tenant_site()
    master = site.lab.master
    site.run("apply", opensm_node_names={LEAF0: "first"}, fabric_allow="restart")
    site.variables["opensm_node_names"], pid, before = {LEAF0: "second"}, master.pid, files_of(site.lab)
    site.fail("apply", "fabric_allow=restart")
    assert (files_of(site.lab), master.pid) == (before, pid)

    plan = prove_change(site, lambda: files_of(site.lab), ["restart"])
    assert plan["consent_needed"] == ["restart"]
    assert "restart" in [change["consent"] for change in plan["changes"]]
    assert (master.pid != pid, master.state) == (True, "master")
    assert '"second"' in (master.folder / "node-names.conf").read_text()
    assert site.run("verify").result["drift"] == []


@pytest.mark.parametrize(
    ("variable", "value"), [("opensm_partitions", [tenant(0x30, 2)]), ("opensm_qos", on_key(0x20, 3))]
)
def test_masters_own_partitions_or_qos_fail_the_plan_and_touch_no_standby(start_tenant_site, variable, value):
    site = start_tenant_site(managers=2)
    site.variables.update(MOVE, fabric_qos=on_key(0x10, 2))
    site.host_variables["lab-sm1"][variable], before = value, files_of(site.lab)
    for action in ("apply", "plan"):
        site.fail(action, variable, fabric_allow="restart")
        assert touched(before, files_of(site.lab)) == set()
    assert site.lab.master.tables(3) == ["8010 7fff"]


def test_plan_fails_where_apply_could_not_restart_or_would_have_no_master(start_tenant_site):
    site = start_tenant_site()
    del site.host_variables["lab-sm1"]["opensm_restart_command"]
    site.fail("plan", "opensm_restart_command", fabric_opensm={"lmc": 1}, fabric_allow="restart")
    site.lab.master.stop()
    site.fail("plan", "master", **MOVE)


def test_plan_passes_without_consent_and_with_another_digest(start_tenant_site):
    plan = planned(start_tenant_site(), fabric_opensm={"lmc": 1}, fabric_plan_digest="0123")
    assert [(change["area"], change["consent"]) for change in plan["changes"]] == [
        ("options", None),
        ("restart", "restart"),
    ]


def test_partition_on_the_standby_alone_is_named_before_it_is_removed(start_tenant_site):
    site = start_tenant_site(managers=2)
    standby = site.lab.managers[1]
    append(standby.partitions, f"stray=0x0030 : {host(2)}=full, {host(3)}=full;\n")
    printed, plan = site.run("plan").plan, site.output("plan.json")
    own = {each["name"]: [(part["pkey"], part["action"]) for part in each["partitions"]] for each in plan["managers"]}
    assert (plan["partitions"], own) == ([], {"lab-sm1": [], "lab-sm2": [("0x0030", "remove")]})
    for text in (printed, site.output("plan.md"), site.output("plan.html")):
        assert re.search(r"stray.*0x0030", text)
        assert "lab-sm2" in text

    before = files_of(site.lab)
    site.run("apply", fabric_plan_digest=plan["digest"])
    assert touched(before, files_of(site.lab)) == {str(standby.partitions)}
    assert "stray" not in standby.partitions.read_text()


def test_option_that_git_reverts_is_a_finding_and_exclusive_takes_it_back(start_tenant_site):
    site = start_tenant_site(options={"sm_priority": 5, "sa_key": "0x5ec2e7"})
    master, file = site.lab.master, site.folder / "group_vars" / f"{GROUP}.json"
    own = {
        name: option(master, name) for name in ("guid", "sm_priority", "sa_key", "log_file", "partition_config_file")
    }
    file.parent.mkdir()
    git(site.folder, "init")
    for options in ({"sweep_interval": 21}, {"sweep_interval": 21, "subnet_timeout": 19}):
        file.write_text(json.dumps({"fabric_opensm": options}))
        git(site.folder, "add", "group_vars")
        git(site.folder, "commit", "-m", "Change")
    site.run("apply")
    wait_until(lambda: subnet_timeout(master) == 19)

    git(site.folder, "revert", "--no-edit", "HEAD")
    assert "unmanaged-option:subnet_timeout (warning)" in site.run("apply").plan
    found = unmanaged_options(empty_plan(site))
    assert (found["subnet_timeout"], found.keys() & {"sweep_interval", "guid", "log_file"}) == ("warning", set())
    assert option(master, "subnet_timeout") == "19"

    site.variables["fabric_opensm_exclusive"] = True
    plan = prove_change(site, lambda: files_of(site.lab))
    assert [change["target"] for change in plan["changes"]] == ["subnet_timeout"]
    wait_until(lambda: subnet_timeout(master) == 18)
    assert {name: option(master, name) for name in own} == own
    assert option(master, "sweep_interval") == "21"
    assert "subnet_timeout" not in unmanaged_options(empty_plan(site))


def test_adopted_site_is_exclusive_and_has_nothing_to_change(start_tenant_site):
    site = start_tenant_site(options={"sweep_interval": 21})
    site.variables = {}
    site.run("adopt")
    assert read_yaml(site.folder / "group_vars" / GROUP / "fabric.yml")["fabric_opensm_exclusive"] is True
    assert unmanaged_options(empty_plan(site)) == {}


def test_change_on_two_managers_is_a_short_run_that_says_what_it_did(start_tenant_site):
    site = start_tenant_site(managers=2)
    run = site.run("apply", **MOVE)
    assert site.lab.master.tables(3) == ["8020 7fff"]
    assert len(run.tasks) <= 14, run.tasks
    assert re.search(r"(?ms)^Changed: \S.*^Verified: [^\n]*\b11 ", run.output.partition(run.plan)[2]), run.output
    tasks = site.run("verify", **MOVE).tasks
    assert len(tasks) <= 7, tasks


def test_check_and_diff_take_the_same_path(start_tenant_site):
    site = start_tenant_site(managers=2)
    before = files_of(site.lab)
    checked = [site.run("apply", *flags, **MOVE) for flags in (["--check"], ["--check", "--diff"])]
    assert (files_of(site.lab), site.lab.master.tables(3)) == (before, ["8010 7fff"])
    shown = site.run("apply", "--diff", **MOVE)
    assert site.lab.master.tables(3) == ["8020 7fff"]
    plain = site.run("apply")
    assert [run.tasks for run in (*checked, shown)] == [plain.tasks] * 3
    has_diff = [bool(re.search(rf"(?m)^\+.*{host(3)}", run.output)) for run in (*checked, shown, plain)]
    assert has_diff == [False, True, True, False]


def test_only_missing_consent_is_asked_for_and_one_is_singular(start_tenant_site):
    site = start_tenant_site()
    site.variables.update(tenants("node[0004-0005]", "node[0002-0003]"), fabric_opensm={"lmc": 1})
    partly = site.run("plan", fabric_allow="restart")
    for text in (partly.plan, site.output("plan.md"), site.output("plan.html")):
        asked = text.partition("Consent")[2]
        assert re.findall(r"fabric_allow=([\w,]+)", asked) == ["mass_change"]
    applied = site.run("apply", fabric_allow="restart,mass_change")
    assert not re.search("Consent|fabric_allow", applied.output)
    assert site.lab.master.tables(2, 4) == ["8020 7fff", "8010 7fff"]
    for run in (partly, applied, site.run("verify")):
        assert not re.search(WRONG_PLURAL, run.output)


def test_plan_speaks_in_whole_ranges_and_sentences(tmp_path):
    first, second = (", ".join(map(host, numbers)) for numbers in (range(1, 101), range(101, 120)))
    rules = f"a=0x10, indx0, defmember=full : {first};\na=0x10, defmember=full : {second};\n"
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE + rules.replace(", 0x", ",\n0x"))
    site = Site(tmp_path, topology=topology_of(300), fabric_baseline="baseline.conf", fabric_managed_pkeys="all")
    wanted = [DEFAULT, partition(0x10, "a", "node[0001-0119]"), partition(0x20, "odd", "node[0121-0299/2]")]
    printed = site.run("validate", fabric_partitions=wanted).plan
    for text in (printed, site.output("plan.md")):
        assert not re.search(rf"\b(True|False|None)\b|from \d+ members|{WRONG_PLURAL}", text), text
        assert re.search(r"\(0x0010\).*node\[0101-0119\]", text), text
        assert re.search(r"node\[0121,.*\(0x0020\)", text), text
        assert not re.search(r"\[(?![\d,-]+\])", text), text


def test_standby_whose_failure_is_rescued_still_holds_the_master_back(start_tenant_site):
    site = start_tenant_site(managers=2)
    master, standby = site.lab.managers
    (standby.folder / ".partitions.conf.new").mkdir()  # In the way of the write.
    apply = {"include_role": {"name": "ibfabric.core.fabric"}, "vars": {"fabric_action": "apply"}}
    play = {"hosts": "all", "gather_facts": False, "tasks": [{"block": [apply], "rescue": [{"debug": {}}]}]}
    (site.folder / "play.yml").write_text(json.dumps([play]))
    run = site.run(site.folder / "play.yml", **tenants("node0002", "node[0003-0005]"))
    assert ("Another manager has failed" in run.output, "Changed: " in run.output) == (True, False)
    assert master.tables(3) == ["8010 7fff"]


def test_plan_refuses_to_take_down_the_link_that_reads_the_ports(start_tenant_site):
    variables = {"fabric_quarantine": "node0000", "fabric_allow": "link_down:node0000"}
    start_tenant_site().fail("plan", "cannot take its own link down", **variables)
