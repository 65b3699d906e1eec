"""The main job, by a collection that is installed outside the checkout."""

import shutil

import pytest

from support.installing import install
from support.sites import Site, tenants


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_apply_isolates_tenants(source, start_lab, tmp_path, monkeypatch):
    site = Site(tmp_path / "site", start_lab(), **tenants())
    site.environment = install(tmp_path, source)
    shutil.rmtree(tmp_path / "clone")
    monkeypatch.chdir(site.folder)
    run = site.run("apply", "-vv", fabric_allow="mass_change")
    assert f"task path: {tmp_path}/installed/" in run.output
    assert site.lab.master.tables(2, 4) == ["8010 7fff", "8020 7fff"]
    assert (site.claims()["tables"], site.claims()["rules"]) == ("proved", "proved")
