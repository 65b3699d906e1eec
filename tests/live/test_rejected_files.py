"""The plan names the line of each file that OpenSM rejects, and leaves the file as it is."""

from support.labs import DEFAULT_RULE
from support.sites import Site, tenants

PARTITIONS = f"{DEFAULT_RULE}# Tenants\nblue=0x10 : node0002;\n"
POLICY = "qos-levels\n  qos-level\n    name: default\n    sl: fast\n  end-qos-level\nend-qos-levels\n"


def test_the_plan_names_the_lines(start_lab, tmp_path):
    lab = start_lab(hosts=6, partitions=PARTITIONS, options={"qos": True})
    policy = lab.master.folder / "qos-policy.conf"
    policy.write_text(POLICY)
    assert lab.master.tables(2) == ["ffff"]
    variables = {**tenants(), "fabric_managed_pkeys": "all", "fabric_qos": {"levels": [{"name": "default", "sl": 1}]}}
    site = Site(tmp_path / "site", lab, opensm_root_guid=[], **variables)

    plan = " ".join(site.run("plan").plan.split())

    assert f"OpenSM rejects {lab.master.partitions} on " in plan
    assert "at line 3: the member 'node0002' is neither a port GUID nor a keyword" in plan
    assert f"OpenSM rejects {policy}, which this plan replaces: line 4:" in plan
    assert "Did you mean opensm_root_guids?" in plan
    assert (lab.master.partitions.read_text(), policy.read_text()) == (PARTITIONS, POLICY)
