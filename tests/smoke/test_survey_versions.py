"""selfcheck and audit on the oldest and the newest ansible-core, with their module on Python 3.9."""

import sys

import pytest

from support.modules import ROOT, only_in_full
from support.sites import TENANTS_FILE, Site
from support.surveys import KEYS, PROTECTED, shows_a_key


@only_in_full
@pytest.mark.parametrize("core", ["oldest-core", "newest-core"])
def test_both_playbooks_read_a_protected_fabric_and_show_no_key(core, start_lab, tmp_path):
    lab = start_lab(strict=True, options=PROTECTED, partitions=TENANTS_FILE)
    wrapper = lab.master.folder / "python"
    wrapper.write_text(wrapper.read_text().replace(sys.executable, str(ROOT / ".cache/oldest-target/bin/python")))
    site = Site(tmp_path / "site", lab, fabric_opensm=KEYS)
    site.program = ROOT / ".cache" / core / "bin" / "ansible-playbook"
    output = site.run("selfcheck", "-vvv").output + site.fail("audit", r"Exposed: key_files\.", "-vvv").output
    assert "agree in 10 comparisons." in output
    assert site.output("selfcheck.json")["hosts"]["lab-sm1"]["versions"]["python"].startswith("3.9.")
    assert not shows_a_key(output)
