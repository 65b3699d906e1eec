"""Imports point one way: plugins, controller code, outside systems, formats, the model."""

import ast
import sys
from importlib.util import resolve_name

from support.modules import ROOT

PURE = {"_model", "_formats", "_contract"}
BASE = {*PURE, "_system"}
MAY_IMPORT = {
    "_model": set(),
    "_formats": {"_model"},
    "_contract": {"_model", "_formats"},
    "_system": {"_model", "_formats"},
    "_compile_once": set(),
    "_module": {*BASE, "_compile_once"},
    "_live": BASE,
    "_mlnx_os": {*BASE, "_module"},
    "_opensm": {*BASE, "_live"},
    "_ufm": {*BASE, "_opensm"},
    "_info": {*BASE, "_live", "_opensm"},
    "_survey": {*BASE, "_live", "_opensm", "_info"},
    "_lab": {*BASE, "_live", "_opensm"},
}
# The controller's layers, from the bottom. Each may import those before it.
CONTROLLER = [
    *("_libraries", "_typos", "_inventory", "_local_opensm", "_secrets", "_module_action", "_task", "_mlnx_os"),
    *("_emulator", "_backends"),
    *("_without_vault", "_base_commit", "_provenance"),
    *(
        "_fabric.workspace",
        "_fabric.intent",
        "_fabric.state",
        "_fabric.plan",
        "_fabric.verdict",
        "_fabric.audit",
        "_fabric.health",
        "_fabric.explain",
        "_fabric.history",
        "_fabric.report",
        "_fabric.run",
        "_fabric.steps",
    ),
]
BACK_ENDS = {"_opensm", "_mlnx_os", "_ufm"}
KINDS = {"opensm", "switch", "ufm", "observer"}
WITH_EFFECTS = {"ctypes", "fcntl", "os", "shutil", "signal", "socket", "subprocess", "time"}


def imports_under(folder):
    """(importer, imported) as dotted names from `plugins` on."""
    for path in sorted((ROOT / "plugins" / folder).rglob("*.py")):
        module = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((module, tuple(alias.name.split("."))) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), ".".join(module[:-1]))
                yield from ((module, (*base.split("."), alias.name)) for alias in node.names)


def is_allowed_on_targets(importer, imported):
    layer = importer[2]
    if imported[0] == "plugins":
        return imported[1] == "module_utils" and imported[2] in {layer, *MAY_IMPORT[layer]}
    if layer in PURE and imported[0] in WITH_EFFECTS:
        return False
    return imported[0] in sys.stdlib_module_names or imported[:2] == ("ansible", "module_utils")


def test_code_for_targets_imports_only_lower_layers_and_the_standard_library():
    found = list(imports_under("module_utils"))
    assert {importer[2] for importer, _imported in found} == set(MAY_IMPORT)
    assert [pair for pair in found if not is_allowed_on_targets(*pair)] == []


def test_nothing_imports_a_plugin_and_modules_import_no_controller_code():
    inside = [(importer, imported) for importer, imported in imports_under("") if imported[0] == "plugins"]
    assert {imported[1] for _importer, imported in inside} == {"module_utils", "plugin_utils"}
    assert {imported[1] for importer, imported in inside if importer[1] == "modules"} == {"module_utils"}


def controller_layer(module):
    return ".".join(module[2:4]) if module[2] == "_fabric" else module[2]


def test_the_controller_imports_only_lower_layers():
    found = [pair for pair in imports_under("plugin_utils") if pair[1][:2] == ("plugins", "plugin_utils")]
    assert {controller_layer(module) for pair in found for module in pair} | {"_inventory"} == set(CONTROLLER)
    places = [([CONTROLLER.index(controller_layer(module)) for module in pair], pair) for pair in found]
    assert [pair for (importer, imported), pair in places if imported > importer] == []


def test_the_fabric_knows_the_kinds_of_host_only_through_the_contract():
    """Its code imports no back end's, but for the base class and the table of kinds, and compares no kind."""
    reached = {
        imported[1:4] for _importer, imported in imports_under("plugin_utils/_fabric") if imported[0] == "plugins"
    }
    assert {name for folder, package, name in reached if package == "_backends"} == {"backend", "kinds"}
    assert [each for each in reached if each[1] in BACK_ENDS] == []

    for path in (ROOT / "plugins/plugin_utils/_fabric").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            parts = list(ast.walk(node)) if isinstance(node, ast.Compare) else []
            assert not any(isinstance(part, ast.Constant) and part.value in KINDS for part in parts), (
                path,
                node.lineno,
            )
            assert not any(getattr(part, "attr", "") in ("kind", "role") for part in parts), (path, node.lineno)
