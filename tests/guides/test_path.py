"""The guides that lead from one to the next. infiniband-diags judge what each leaves on the fabric."""

from support.labs import host
from support.sites import has_path

GPU01, GPU02, GPU05, STOR01 = 2, 3, 6, 10


def test_adopting_changes_nothing(after, adopted):
    assert (after("adopting-a-site.md") / "partitions.conf").read_text() == (
        adopted.folder / "partitions.conf"
    ).read_text()
    assert ".plan" not in adopted.run("git ls-files")


def test_isolated_tenants_reach_only_their_own_and_the_storage(isolated):
    master = isolated.lab.master
    assert master.tables(GPU01, GPU05, STOR01) == ["8010 0030 7fff", "8020 0030 7fff", "8030 7fff"]
    assert [has_path(master, host(GPU01), host(other)) for other in (GPU02, GPU05, STOR01)] == [True, False, True]
