"""A site's Molecule scenario, in the cases that the examples and the guide do not have."""

import pytest
import yaml

from support.guides import Reader
from support.labs import host
from support.modules import ROOT
from support.sites import DEFAULT, GROUP, Site, partition, tenants, topology_of

pytestmark = pytest.mark.timeout(900)


@pytest.fixture
def reader(tmp_path):
    reader = Reader(tmp_path / "site", NO_COLOR="1")
    yield reader
    if (reader.folder / "molecule").exists():
        reader.run("molecule destroy")


def write_site(reader, inventory, **variables):
    Site(reader.folder, topology=topology_of(6))
    (reader.folder / "hosts.yml").write_text(yaml.safe_dump({**inventory, "all": {"vars": variables}}))
    reader.run(f"cp -r {ROOT}/examples/university/molecule .")
    (reader.folder / "molecule/default/verify.yml").write_text("- import_playbook: ibfabric.core.twin_verify\n")


def test_it_refuses_an_inventory_that_could_lead_to_real_hosts(tmp_path):
    site = Site(tmp_path / "site", topology=topology_of(6), **tenants())
    site.environment.update(MOLECULE_EPHEMERAL_DIRECTORY=str(tmp_path), MOLECULE_PROJECT_DIRECTORY=str(site.folder))
    run = site.fail("twin_converge", "hosts.json could lead to real hosts")
    assert len(run.tasks) == 1


@pytest.mark.only_in_full
def test_switches_are_split_and_changed_variables_reach_a_running_twin(reader):
    switch = {
        "ansible_host": "leaf0.invalid",
        "ansible_password": "{{ vault_password }}",
        "switch_split_ports": ["1/9"],
    }
    inventory = {GROUP: {"hosts": {"head": {"opensm_port_guid": host(0)}}}, "ib_switches": {"hosts": {"leaf0": switch}}}
    write_site(reader, inventory, **tenants())
    assert "1 switch" in reader.run("molecule converge")

    paths = [{"from": "node0001", "to": "node0002", "talk": True}]
    write_site(reader, inventory, **tenants(blue="node[0001-0003]"), fabric_twin_paths=paths)
    assert "OpenSM gives node0001 no path to node0002" in reader.run("molecule verify", fails=True)
    assert "node0001 joins blue" in reader.run("molecule converge")
    assert "as expected for 1 pair of ports" in reader.run("molecule verify")


@pytest.mark.only_in_full
def test_a_switch_may_be_the_only_manager(reader):
    inventory = {GROUP: {"hosts": {"leaf0": None}}, "ib_switches": {"hosts": {"leaf0": None}}}
    blue = partition(0x10, "blue", "node[0002-0003]", index0=False)
    paths = [
        {"from": "node0002", "to": "node0003", "talk": True},
        {"from": "node0002", "to": "node0004", "talk": False},
    ]
    write_site(
        reader, inventory, fabric_managed_pkeys="all", fabric_partitions=[DEFAULT, blue], fabric_twin_paths=paths
    )
    output = reader.run("molecule test")
    assert "(leaf0 is master)" in output
    assert "as expected for 2 pairs of ports" in output


@pytest.mark.only_in_full
def test_the_scenario_that_users_copied_from_0_2_0_still_works(reader):
    reader.run(f"git -C {ROOT} archive 9bc5fc9:examples/university | tar -x")
    assert "lab_managers" in (reader.folder / "molecule/default/create.yml").read_text()
    assert "No drift." in reader.run("molecule test")
