import pytest
import yaml

from support.modules import ROOT


@pytest.mark.parametrize(("group", "fragment"), [("opensm", "_opensm.config_file"), ("switch", "_switch.save")])
def test_a_group_has_the_public_modules_that_take_its_options(group, fragment):
    modules = [path for path in (ROOT / "plugins/modules").glob("*.py") if not path.stem.startswith("internal_")]
    takers = sorted(path.stem for path in modules if f"ibfabric.core.{fragment}\n" in path.read_text())
    assert yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"][group] == takers
