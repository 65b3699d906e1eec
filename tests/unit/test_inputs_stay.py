"""No output of a playbook replaces an input."""

import os

import pytest

from support.labs import DEFAULT_RULE
from support.modules import ROOT
from support.sites import Site, tenants, topology_of

DUMP = (ROOT / "tests" / "data" / "six-hosts.topo").read_text()


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, topology=topology_of(6), fabric_baseline="ci/partitions.conf", **tenants())
    for name in ("ci", "out"):
        (tmp_path / name).mkdir()
    (tmp_path / "ci" / "partitions.conf").write_text(DEFAULT_RULE)
    return site


def assert_refused(site, what, *arguments, **variables):
    site.fail("validate", f"^fabric_output_dir: writing .* would replace {what}.* Point", *arguments, **variables)
    assert (site.folder / "ci" / "partitions.conf").read_text() == DEFAULT_RULE
    assert not list(site.folder.rglob("plan.html"))


@pytest.mark.parametrize("folder", ["ci", "new/../ci", "~/ci", "link"])
def test_baseline_under_any_name_of_its_folder(site, folder):
    site.environment["HOME"] = str(site.folder)
    (site.folder / "link").symlink_to("ci")
    assert_refused(site, "the input fabric_baseline", fabric_output_dir=folder)


@pytest.mark.parametrize(
    ("link", "target", "what"),
    [
        (os.link, "ci/partitions.conf", "the input fabric_baseline"),
        (os.symlink, "topology.yml", "the input fabric_topology"),
        (os.symlink, "dump", "the input fabric_discover_from"),
        (os.symlink, "map", "the input fabric_node_name_map"),
        (os.symlink, "hosts.json", "a file of the inventory"),
        (os.symlink, "group_vars/all/site.yml", "a file of the inventory"),
    ],
)
def test_output_that_is_a_link_to_an_input(site, link, target, what):
    (site.folder / "group_vars" / "all").mkdir(parents=True)
    (site.folder / "group_vars" / "all" / "site.yml").write_text("fabric_discover_from: dump\n")
    link(site.folder / target, site.folder / "out" / "plan.md")
    assert_refused(site, what, fabric_output_dir="out", fabric_node_name_map="map")


@pytest.mark.parametrize(("option", "what"), [("-i{}", "a file of the inventory"), ("-e@{}", "a file of extra")])
def test_file_on_the_command_line(site, option, what):
    file = site.folder / "out" / "plan.json"
    file.write_text('{"all": {}}')
    assert_refused(site, what, option.format(file), fabric_output_dir="out")
    assert file.read_text() == '{"all": {}}'


def test_files_of_a_manager_that_does_not_run(site):
    config = site.folder / "opensm.conf"
    config.write_text(f"partition_config_file {site.folder}/out/partitions.conf\n")
    site.host_variables["sm"]["opensm_config_file"] = str(config)
    assert_refused(site, "a file of this machine's OpenSM", fabric_output_dir="out")
    site.host_variables["sm"]["opensm_partitions_file"] = str(site.folder / ".plan" / "partitions.conf")
    assert_refused(site, "the opensm_partitions_file of the manager sm")


def test_path_that_only_the_manager_can_work_out_is_no_obstacle(site):
    site.host_variables["sm"]["opensm_config_file"] = "{{ ansible_facts.env.HOME }}/opensm.conf"
    site.run("validate")
    assert "blue=0x0010" in site.output("partitions.conf")


def test_earlier_outputs_are_replaced_even_in_a_folder_of_the_inventory(site):
    for green in ("node0004", "node0005"):
        site.run("validate", "-i", site.folder / "out", fabric_output_dir="out", **tenants(green=green))
        assert green in (site.folder / "out" / "plan.json").read_text()


@pytest.mark.parametrize("variable", ["fabric_discover_from", "fabric_node_name_map", "fabric_baseline"])
def test_discover_writes_its_topology_over_no_other_input(site, variable):
    before = site.topology_file.read_text()
    (site.folder / "dump").write_text(DUMP.replace("a0003", "b0003"))
    variables = {"fabric_discover_from": "dump", variable: "ci/../topology.yml"}
    site.fail("discover", f"^fabric_topology: writing .* would replace the input {variable}", **variables)
    assert site.topology_file.read_text() == before
