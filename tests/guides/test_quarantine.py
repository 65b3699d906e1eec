"""The guide to quarantine. infiniband-diags judge what it leaves on the fabric."""

GPU03 = 4


def test_quarantine(isolated):
    before = isolated.lab.master.tables(GPU03)
    isolated.follow("quarantine.md")
    assert isolated.lab.master.tables(GPU03) == before == ["8010 0030 7fff"]
