"""What validate finds from git alone."""

import re

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import SWITCH
from support.labs import DEFAULT_RULE, host
from support.sites import DEFAULT, Site, partition, tenants, topology_of

PROTECTED = {"m_key": 5, "m_key_protection_level": 2, "sm_key": 6, "sa_key": 7}


@pytest.fixture
def site(tmp_path):
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE)
    return Site(tmp_path, topology=topology_of(8), fabric_baseline="baseline.conf", **tenants())


def findings(site, *partitions, **variables):
    variables = {"fabric_partitions": [DEFAULT, *partitions], "fabric_rules": None, **variables}
    stops = bool(site.run("validate", fails=None, **variables).errors)
    found = [each for each in site.output("plan.json")["findings"] if not each["waived"]]
    assert stops == any(each["severity"] == "error" for each in found)
    return {each["id"]: each["message"] for each in found}


@pytest.mark.parametrize(
    "waivers", ["default-management-key,enforcement-off", "default-management-key, enforcement-off"]
)
def test_waivers_may_be_one_text_with_commas(site, waivers):
    options = {"fabric_opensm": {"part_enforce": "off"}, "fabric_rules": tenants()["fabric_rules"]}
    assert findings(site, **options, fabric_waive=None).keys() >= {"default-management-key", "enforcement-off"}
    assert not findings(site, **options, fabric_waive=waivers).keys() & {"default-management-key", "enforcement-off"}


def test_clean_plan_in_host_ranges(site):
    (site.folder / "baseline.conf").write_text(
        f"{DEFAULT_RULE}blue=0x10, indx0, def=full: {host(2)}, {host(3)}, {host(4)};"
    )
    assert site.run("validate", **tenants(green="node[0004-0007]")).plan.splitlines()[1:] == [
        "Rules:",
        "    apart: holds",
        "Partitions:",
        "  - node0004 leaves blue (0x0010)",
        "  + green (0x0020) is created",
        "  + node[0004-0007] join green (0x0020) as full members",
        "Reach:",
        "  + node0004 can now talk to node[0005-0007]",
        "  + node[0005-0007] can now talk to each other",
        "  - node0004 can no longer talk to node[0002-0003]",
        "Consent:",
        "  ! apply needs -e fabric_allow=mass_change",
    ]
    assert host(7) in site.output("partitions.conf")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (
            {"fabric_partitions": [{"pkey": 1, "mtu": 1500}]},
            r"fabric_partitions\[0\].mtu: 1500 does not fit. Give the MTU",
        ),
        ({"fabric_partitions": [{"pkey": 1, "indx0": True}]}, "no field 'indx0'. Did you mean index0"),
        ({"fabric_partitions": [{"pkey": 1, "members": ["node0001"]}]}, "under full, limited or both"),
        ({"fabric_managed_pkeys": None}, "Say which keys git owns"),
        ({"fabric_rules": [{"name": "x"}]}, "either isolate or connect"),
        ({"fabric_opensm": "m_key 0x5ec"}, "fabric_opensm: the value does not fit"),
        ({"fabric_partitions": []}, "0x7fff is among fabric_managed_pkeys"),
        (
            {"fabric_partitions": [DEFAULT, partition(1, "a", "node[0007-0009]")]},
            r"members.full: .*no node\[0008-0009\]",
        ),
        (
            {"fabric_partitions": [{"pkey": 1, "members": {"full": "node0001", "limited": "node[0001-0002]"}}]},
            "node0001 has another",
        ),
        ({"fabric_quarantine": "0x0002c90300a00030"}, "node GUID.*Name its port: node0003"),
        ({"fabric_quarantine": "node003", "fabric_missing_hosts": "warn"}, "has no node003"),
        ({"fabric_allow": "restrat"}, "Did you mean restart"),
        ({"fabric_allow": "link_down:node0002"}, "not in fabric_quarantine"),
        ({"fabric_waive": ["slow-links"]}, "Did you mean slow-link"),
    ],
)
def test_bad_variables(site, variables, message):
    site.fail("validate", message, **variables)


def test_broken_rules_give_a_pair_and_the_key(site):
    open_default = {**DEFAULT, "members": {"full": ["ALL"]}}
    site.fail(
        "validate",
        r"node0002:mlx5_0 .* can reach node0004:mlx5_0 .* through Default \(0x7fff\)",
        fabric_partitions=[open_default],
    )
    site.fail(
        "validate",
        r"node0002:mlx5_0 .* cannot reach node0004",
        fabric_rules=[{"connect": {"from": "node0002", "to": "node[0003-0004]"}}],
    )


def test_rules_count_other_owners_keys_and_each_manager_as_master(site):
    site.host_variables["standby"] = {"opensm_port_guid": host(2)}
    site.fail("validate", r"through Default .*with standby as master")
    del site.host_variables["standby"]
    (site.folder / "baseline.conf").write_text(f"{DEFAULT_RULE}job=0x1000: {host(3)}=full, {host(5)};")
    site.fail("validate", r"through job \(0x1000\)")


def test_slow_link(tmp_path):
    """A host on a 1xSDR link once could not join IPoIB."""
    topology = topology_of(8)
    topology.links = [
        link._replace(speed="1xSDR") if link.a.node + 1 == int(host(3), 16) else link for link in topology.links
    ]
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE)
    site = Site(tmp_path, topology=topology, fabric_baseline="baseline.conf", **tenants())
    assert re.match(r"node0003 cannot join the 10 Gb/s .* over a 1xSDR link", findings(site)["slow-link"])


def test_tenant_without_index_0(site):
    """NCCL jobs once hung on a tenant key without indx0."""
    found = findings(site, partition(0x10, "blue", "node[0002-0003]", index0=False))
    assert found["index0-reaches-nobody"].startswith("index 0 of node[0002-0003] reaches none of their partners")


def test_node_guid(site):
    """Such a member once joined nothing, in silence."""
    found = findings(site, partition(0x10, "blue", "0x0002c90300a00020", "node[0003-0004]"))
    assert f"a node GUID. Use {host(2)} (node0002)" in found["node-guid"]
    assert (
        findings(site, partition(0x10, "blue", "0x0002c90300a00020"), fabric_waive=["node-guid:0x0002c90300a00020"])
        == {}
    )


def test_hasty_failover(site):
    """With such timeouts, a site's managers flapped for 53 minutes."""
    assert "after 0.4 s" in findings(site, fabric_opensm={"sminfo_polling_timeout": 100})["hasty-failover"]


@pytest.mark.parametrize(
    ("partitions", "variables", "expected"),
    [
        ([partition(1, "a", "node[0002-0003]")], {}, set()),
        ([partition(1, "a", "node[0002-0003]", "0x99")], {}, {"unknown-guid"}),
        ([partition(1, "a", "node[0006-0009]")], {"fabric_missing_hosts": "warn"}, {"missing-host"}),
        ([{"pkey": 1, "members": {"limited": "node[0002-0003]"}}], {}, {"silent-partition"}),
        ([partition(1, "a", "node[0002-0003]"), partition(2, "b", "ALL_CAS")], {}, {"two-index0-keys"}),
        ([partition(1, "a", "node[0002-0003]", sl=2)], {}, {"sl-without-qos"}),
        ([partition(1, "a", "node[0002-0003]", sl=2)], {"fabric_opensm": {"qos": True}}, set()),
        ([], {"fabric_opensm": {"part_enforce": "off"}, "fabric_waive": None}, set()),
        (
            [],
            {"fabric_opensm": {"part_enforce": "off"}, "fabric_waive": None, "fabric_rules": tenants()["fabric_rules"]},
            {"enforcement-off", "default-management-key"},
        ),
        ([], {"fabric_opensm": PROTECTED, **tenants(), "fabric_waive": None}, set()),
    ],
)
def test_findings(site, partitions, variables, expected):
    assert findings(site, *partitions, **variables).keys() == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [(1, set()), (2, {"too-many-keys-for-switch"}), (4, {"too-many-keys", "too-many-keys-for-switch"})],
)
def test_table_sizes(tmp_path, keys, expected):
    topology = topology_of(8)
    for node in topology.nodes.values():
        node.pkey_capacity, node.enforced_pkey_capacity = 4, 3 if node.kind == SWITCH else node.enforced_pkey_capacity
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE)
    site = Site(tmp_path, topology=topology, fabric_baseline="baseline.conf", **tenants())
    partitions = [partition(key, "a", "node[0002-0003]", index0=key == 1) for key in range(1, keys + 1)]
    assert findings(site, *partitions).keys() == expected


def test_long_lists_are_cut_before_the_verb(tmp_path):
    (tmp_path / "baseline.conf").write_text(DEFAULT_RULE)
    site = Site(tmp_path, topology=topology_of(200), fabric_baseline="baseline.conf", **tenants())
    run = site.run("validate", fabric_partitions=[DEFAULT, partition(0x10, "odd", "node[0007-0199/2]")])
    shown, more = re.search(
        r"\n  \+ node\[(0007,[\d,]{60,80})\] and (\d+) more join odd .* as full members\n", run.plan
    ).groups()
    assert len(shown.split(",")) + int(more) == 97
    assert "0197,0199] join odd" in site.output("plan.html")


def test_names_stay_text_in_the_reports(site):
    name = "<script>alert(1)</script> ``` {{ 7*7 }}"
    site.run("validate", fabric_partitions=[DEFAULT, partition(0x10, {"__ansible_unsafe": name}, "node[0002-0003]")])
    assert "<script" not in site.output("plan.html")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; ``` {{ 7*7 }}" in site.output("plan.html")
    assert f"````diff\n+ {name} (0x0010)" in site.output("plan.md")


@pytest.mark.parametrize("variable", ["fabric_dir", "fabric_topology", "fabric_max_change_percent"])
def test_an_empty_value_is_named(tmp_path, variable):
    Site(tmp_path, topology=topology_of(6), **tenants()).fail("validate", f"{variable} is empty", **{variable: None})
