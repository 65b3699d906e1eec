"""Slips in variables, options, keys and selectors are named, and what is spelled well is left alone."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import installed_build
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.schema import check_variables
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.intent.selectors import Selectors
from ansible_collections.ibfabric.core.plugins.plugin_utils._typos.bare_keys import bare_keys
from ansible_collections.ibfabric.core.plugins.plugin_utils._typos.options import unknown_options
from ansible_collections.ibfabric.core.plugins.plugin_utils._typos.sources import Source
from ansible_collections.ibfabric.core.plugins.plugin_utils._typos.variables import (
    meant_by,
    misspelt_variables,
    our_variables,
    refuse_near_misses,
)
from support.labs import DEFAULT_RULE
from support.modules import ROOT
from support.sites import GROUP, Site, tenants, topology_of

OTHER_ROLES = """
    opensm_enabled opensm_service opensm_conf opensm_configure opensm_subnet_prefix opensm_guid opensm_version
    opensm_log_file opensm_config_dir opensm_snapshot_before opensm_port_counters openssh_options openssl_packages
    openvpn_timeout opendkim_options rdma_opensm_partitions rdma_packages eseries_ib_opensm_options osm_hosts
    ufw_timeout ufw_backup ufm_host ufm_user ufm_port ufm_sdk ufm_version lib_dir lb_name lag_name lab_user gitlab_name
    switch_ip switch_os switch_sn switch_name switch_ports switch_type fabric_name fabric_id fabric_type fabric_dns
    fabric_tor fabric_tos fabric_asn fabric_mtu fabric_topology_file fabric_rules_extra nvidia_fabric_manager_enabled
    vault_ufm_password vault_fabric_opensm slurm_partitions firewall_rules disk_partitions _opensm_packages
    fabric_result opensm_result switch_result ufm_result lab_result lab_run lab_ports_file fabric_drift
""".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("fabrc_rules", "fabric_rules"),
        ("opensm_root_guid", "opensm_root_guids"),
        ("FABRIC_RULES", "fabric_rules"),
        ("fabric-rules", "fabric_rules"),
        ("ibfabric_rules", "fabric_rules"),
        ("fabirc_rule", "fabric_rules"),
        ("fabric_qso", "fabric_qos"),
        ("fabric_pkeys_managed", "fabric_managed_pkeys"),
        ("open_sm_options", "opensm_options"),
        ("swich_split_port", "switch_split_ports"),
        ("switch_unsplit_port", "switch_unsplit_ports"),
        ("umf_token", "ufm_token"),
        ("ufm_pasword", "ufm_password"),
        ("lab_topolgy", "lab_topology"),
    ],
)
def test_the_variable_that_was_meant(typed, meant):
    (finding,) = misspelt_variables({typed: "secret", meant: None})
    assert finding.message == f"{typed} is set, and has no effect. Did you mean {meant}?"


def test_every_variable_is_known_with_two_letters_swapped_or_one_doubled():
    specs = [yaml.safe_load(path.read_text()) for path in ROOT.glob("roles/*/meta/argument_specs.yml")]
    assert our_variables() == {name for spec in specs for name in spec["argument_specs"]["main"]["options"]}
    for name in our_variables():
        for typed in (name[1] + name[0] + name[2:], name[:-2] + name[-1] + name[-2], name + name[-1]):
            assert meant_by(typed) == name, typed


def test_other_roles_variables_are_left_alone():
    variables = dict.fromkeys([*OTHER_ROLES, *our_variables()], "{{ undefined }}")
    assert misspelt_variables(variables) == []
    refuse_near_misses(variables)


def test_a_variable_that_ours_is_made_from_has_an_effect():
    variables = {"fabric_rules": ["{{ shared }}"], "shared": "{{ fabric_rules2 }}", "fabric_rules2": 1}
    assert misspelt_variables(variables) == []
    refuse_near_misses(variables)
    with pytest.raises(FabricError, match="Did you mean fabric_rules"):
        refuse_near_misses({"fabric_rules2": 1})


def test_a_name_near_a_newer_variable_only_warns():
    refuse_near_misses({"fabric_cablings": 1, "fabric_require_digests": 1})
    assert len(misspelt_variables({"fabric_cablings": 1, "fabric_require_digests": 1})) == 2


def test_the_installed_builds_options_and_nvidias_are_known():
    options = {**installed_build("opensm").defaults, "virt_enabled": 2, "max_rate_enum": 63}
    assert len(options) > 150
    assert list(unknown_options("fabric_opensm", options)) == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("routing_engin", "'routing_engin'. Did you mean routing_engine?"),
        ("routing-engine", "Did you mean routing_engine?"),
        ("QOS", "Did you mean qos?"),
        ("virt_enabeld", "Did you mean virt_enabled?"),
        ("colour", "opensm -c FILE"),
        ("m_key:0x5ec2e7", "m_key needs a colon and a space"),
        ("m_key 0x5ec2e7", "m_key needs a colon and a space"),
        ("m_key0x5ec2e7", "m_key needs a colon and a space"),
        ("0x5ec2e7", "'...'"),
    ],
)
def test_unknown_options(name, words):
    (finding,) = unknown_options("fabric_opensm", {name: "0x5ec2e7"})
    assert words in finding.message
    assert "5ec2e7" not in repr(finding)


def keys_in(text, values=None):
    found = bare_keys(values or yaml.safe_load(text), [Source(Path("vars.yml"), text)])
    return {finding.subject: finding.message for finding in found}


@pytest.mark.parametrize(
    ("spelling", "key", "readings"),
    [
        ("101", "0x0065", "decimal, and so is 0x0065. It would be 0x0101 as hex."),
        ("0101", "0x0041", "octal, and so is 0x0041. It would be 0x0101 as hex, and 0x0065 as decimal."),
        ("8001", "0x1f41", "decimal, and so is 0x1f41. It would be 0x8001 as hex."),
        ("10", "0x000a", "decimal, and so is 0x000a. It would be 0x0010 as hex."),
        ("0b10", "0x0002", "binary, and so is 0x0002. It would be 0x0b10 as hex."),
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        "fabric_partitions:\n  - pkey: KEY  # 0x65\n",
        "---\nopensm_partitions: [{name: a, pkey: KEY}]\n",
        'ufm_managed_pkeys:\n  ["0x1-0xf", 0x7fff, KEY]\n',
        "switch_managed_pkeys:\n  - KEY\n",
        "fabric_qos:\n  rules: [{level: a, pkeys: [KEY]}]",
    ],
)
def test_bare_keys_are_named_with_their_readings(layout, spelling, key, readings):
    assert keys_in(layout.replace("KEY", spelling)) == {
        key: f"the key {spelling} (vars.yml, line 2) is read as {readings} Write the one you mean, with 0x."
    }


@pytest.mark.parametrize(
    "text",
    [
        "pkey: 0x65\nvlan: 101\nhosts: ['gpu[101]']\n# pkey: 101",
        "pkey: '0x65'\nvlan: 101",
        "pkey: 7",
        "pkey: 0007",
        "pkey: 32767",
        '{"pkey": 16, "pkeys": [256, 4095, 32767]}',
        "mtu: 2048",
    ],
)
def test_keys_with_one_reading_pass(text):
    assert keys_in(text) == {}


def test_bare_keys_through_templates_json_and_ini():
    assert keys_in("tenant_key: 101\npkey: '{{ tenant_key }}'", {"pkey": 101}).keys() == {"0x0065"}
    assert keys_in("tenant_key: 0x65\nvlan: 101\npkey: '{{ tenant_key }}'", {"pkey": 101}) == {}
    assert keys_in("other: 0x65\npkey: 101").keys() == {"0x0065"}
    assert keys_in('{"pkey": 8001}').keys() == {"0x1f41"}
    assert keys_in("sm opensm_managed_pkeys=101 a=b", {"opensm_managed_pkeys": 101}).keys() == {"0x0065"}


@pytest.mark.parametrize(
    ("selector", "meant"),
    [("acme", "@acme"), ("[acme]", "@acme"), ("[@acme]", "@acme"), ("ACME", "@acme"), ("acme:mlx5_0", "@acme:mlx5_0")],
)
def test_a_group_without_its_sign(selector, meant):
    selectors = Selectors(topology_of(4), {"acme": ["node0001"]})
    for typed in ([selector], ["ALL", f"!{selector}"]):
        with pytest.raises(FabricError, match=f'write "{meant}", in quotes'):
            selectors.members(typed)
    assert selectors.members(meant)


def test_a_group_misspelt_or_in_a_list_of_its_own():
    with pytest.raises(FabricError, match="Did you mean @acme"):
        Selectors(topology_of(4), {"acme": ["node0001"]}).members("acmee")
    with pytest.raises(FabricError, match='write "@acme"'):
        check_variables({"fabric_quarantine": [["acme"]]})


@pytest.fixture
def sloppy(tmp_path):
    """A site with a slip in each place that variables come from."""
    variables = {name: value for name, value in tenants().items() if name != "fabric_partitions"}
    site = Site(tmp_path, topology=topology_of(8), fabric_missing_hosts="warn", swich_save="5ec2e7", **variables)
    site.groups["acme"] = ["sm"]
    for name, text in {
        f"group_vars/{GROUP}/fabric.yml": (
            "fabric_partitions:\r\n"
            "  - {pkey: 0x7fff, members: {limited: [ALL], full: [SELF]}}\r\n"
            "  - {pkey: 0x10, members: {full: [acme]}}\r\n"
            "  - pkey: 0101\r\n"
            "fabric_opensm: {routing_engin: ftree}\r\n"
        ),
        "group_vars/all.yml": "fabrc_rules: '{{ 1 / 0 }}'\nufw_timeout: '{{ 1 / 0 }}'\n",
        "host_vars/sm.yml": "opensm_root_guid: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  00\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    return site


def test_validate_warns_of_them_all_and_passes(sloppy):
    (sloppy.folder / "baseline.conf").write_bytes(f"# Ours\n{DEFAULT_RULE}".replace("\n", "\r\n").encode())
    run = sloppy.run("validate", fabric_baseline="baseline.conf", ufm_pasword="5ec2e7")
    found = sloppy.findings()
    assert {name for name in found if name.startswith(("misspelt", "unknown-option", "bare-key"))} == {
        *(f"misspelt-variable:{name}" for name in ("fabrc_rules", "opensm_root_guid", "swich_save", "ufm_pasword")),
        "unknown-option:routing_engin",
        "bare-key:0x0041",
    }
    assert "fabric.yml, line 4" in found["bare-key:0x0041"]
    assert 'write "@acme"' in found["missing-host:acme"]
    assert "rejects fabric_baseline at line 2: OpenSM cannot read CRLF" in found["rejected-file"]
    assert "Did you mean fabric_rules?" in sloppy.output("plan.md")
    assert "5ec2e7" not in run.output + json.dumps(found)


def test_a_playbook_that_only_reads_warns_of_those_that_are_not_waived(sloppy):
    words = sloppy.run("export", fabric_waive=["misspelt-variable:swich_save"]).words
    for expected in ("Did you mean fabric_rules?", "Did you mean routing_engine?", "the key 0101"):
        assert expected in words
    assert "swich_save" not in words


def test_a_modules_bare_key(tmp_path):
    task = f"ibfabric.core.ib_partition: {{path: {tmp_path}/p.conf, pkey: 101, members: {{full: [ALL]}}}}"
    (tmp_path / "play.yml").write_text(f"- hosts: sm\n  gather_facts: false\n  tasks:\n    - {task}\n")
    run = Site(tmp_path, ansible_connection="local", ansible_python_interpreter=sys.executable).run(
        tmp_path / "play.yml"
    )
    assert "play.yml, line 4) is read as decimal, and so is 0x0065" in run.words
    assert "=0x0065" in (tmp_path / "p.conf").read_text()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("fabric_digest", "fabric_plan_digest"),
        ("fabric_lift", "fabric_lift_quarantine"),
        ("fabric_quarantine_host", "fabric_quarantine"),
    ],
)
def test_a_guessed_name_is_a_typo_only_on_the_command_line(typed, meant):
    (finding,) = misspelt_variables({typed: 1, "fabric_site": 1}, [typed, "fabric_site"])
    assert finding.message.endswith(f"Did you mean {meant}?")
    assert misspelt_variables({typed: 1}) == []


def test_the_hint_is_never_the_opposite_action():
    with pytest.raises(FabricError, match="Did you mean fabric_lift_quarantine"):
        refuse_near_misses({"fabric_unquarantine": "gpu01"})


def test_a_sites_own_variables_may_have_the_names_of_other_playbooks(tmp_path):
    own = {name: {"dc": "west"} for name in ("fabric_inventory", "fabric_base", "fabric_from", "fabric_to")}
    run = Site(tmp_path / "site", topology=topology_of(6), **tenants(), **own).run("validate")
    assert "apart: holds" in run.output
