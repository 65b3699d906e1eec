import pytest


def test_file_that_was_partial_for_a_moment_is_noticed(start_tenants):
    tenants = start_tenants()
    file = tenants.lab.master.partitions
    whole = file.read_text()
    for text in (whole[: whole.rindex(":")], whole):
        file.write_text(text)
        tenants.look()
    with pytest.raises(AssertionError, match=r"partitions\.conf"):
        tenants.settle(steps=2)
