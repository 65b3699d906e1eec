"""The last guide of the path, and the Molecule guide, on a repository that `adopt` wrote."""

import yaml

from support.changes import files_of, touched
from support.vault import encrypted

GPU04 = 5


def test_automating(isolated):
    isolated.follow("automating.md")
    assert isolated.lab.master.tables(GPU04) == ["8020 0030 7fff"]
    assert ".github/workflows/review.yml" in isolated.run("git ls-files")


def test_molecule_with_own_names_and_keys_in_vault_leaves_the_real_managers_alone(isolated):
    group = isolated.folder / "group_vars" / "ib_subnet_managers"
    isolated.run("sed -i s/ib-sm/head/ hosts.yml; cd host_vars; mv ib-sm1 head1; mv ib-sm2 head2; cd ..")
    (group / "vault.yml").write_text(encrypted('vault_opensm_sa_key: "0x5ec2e7aa"'))
    (group / "more.yml").write_text(
        yaml.safe_dump({"fabric_opensm": {"sa_key": "{{ vault_opensm_sa_key }}"}, "fabric_require_digest": True})
    )
    before = files_of(isolated.lab)
    isolated.environment["NO_COLOR"] = "1"
    try:
        isolated.follow("molecule.md")
    except BaseException:
        isolated.run("molecule destroy")
        raise
    assert "(head1 is master)" in isolated.output
    assert touched(before, files_of(isolated.lab)) == set()
    assert "Encrypted, and not read: group_vars/ib_subnet_managers/vault.yml" in isolated.run(
        "ansible-playbook -i localhost, ibfabric.core.review"
    )
