"""Options files as builds write them."""

import pytest
import yaml

from ansible_collections.ibfabric.core.plugins.module_utils._formats.opensm_conf import (
    edit_options,
    misread_lines,
    read_build,
    read_options,
)
from ansible_collections.ibfabric.core.plugins.module_utils._lab.twin import TwinOptions
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.option_facts import is_secret
from ansible_collections.ibfabric.core.plugins.module_utils._model.options import Build, spell_options
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.daemon.build import installed_build
from ansible_collections.ibfabric.core.plugins.module_utils._opensm.files.options import (
    inexpressible_lines,
    non_default_options,
)
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.variable_files import as_yaml
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.steps.adopt import _options
from support.modules import corpus
from support.nvidia import nvidia_like_executable


def require_adopted(content, build):
    assert inexpressible_lines(content, build) == []
    options = non_default_options(read_options(content), build)
    plain = {name: value for name, value in options.items() if not is_secret(name)}
    variables = yaml.safe_load(as_yaml(_options(plain, "vault", set()))) or {}
    assert variables.keys() == plain.keys()
    assert edit_options(content, spell_options(variables, build), build) == content


@pytest.mark.parametrize("path", corpus("opensm-conf"))
def test_adopted_options_leave_the_file_as_it_is(path, tmp_path):
    content = path.read_bytes()
    require_adopted(content, installed_build(str(nvidia_like_executable(tmp_path))))
    # A build that has the file's options, and another default for each number.
    own = read_build(content)
    others = {name: "0" if own.is_number(name) else value for name, value in own.defaults.items()}
    others.update({name: own.defaults[name] for name in others if own.defaults[name].startswith("-")})
    require_adopted(content, Build(others, own.routing_engines, own.consoles))


@pytest.mark.parametrize("path", corpus("opensm-conf"))
def test_build_takes_its_own_defaults(path):
    build = read_build(path.read_bytes())
    assert spell_options(build.defaults, build) == build.defaults
    assert misread_lines(path.read_bytes(), build) == []


@pytest.mark.parametrize("line", ["fdr10 255", "subnet_prefix 0x0008f10403960000"])
def test_value_that_once_stopped_adopt(line):
    require_adopted(f"{line}\n".encode(), installed_build())


def test_only_the_default_is_let_past_a_range():
    build = Build({"max_op_vls": "0", "fdr10": "1"})
    assert spell_options({"max_op_vls": 0}, build) == {"max_op_vls": "0"}
    assert "not a number that fdr10 can have" in misread_lines(b"fdr10 255\n", build)[0]
    for options in ({"max_op_vls": 6}, {"fdr10": 254}):
        with pytest.raises(FabricError, match="whole number"):
            spell_options(options, build)


def test_twin_proves_no_routes_for_nvidias_default_engine():
    assert "NVIDIA" in TwinOptions.of({"virt_enabled": 2}, {}).why_not_routed
    assert "lacks the engine" in TwinOptions.of({"routing_engine": "ar_updn"}, {}).why_not_routed
    assert TwinOptions.of({"virt_enabled": 2, "routing_engine": "minhop"}, {}).why_not_routed is None
