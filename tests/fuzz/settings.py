"""What must hold for any options file, command line, service settings or single value."""

import random
import zlib
from contextlib import suppress

from ansible_collections.ibfabric.core.plugins.module_utils._formats import opensm_conf
from ansible_collections.ibfabric.core.plugins.module_utils._formats.command_line import read_command_line
from ansible_collections.ibfabric.core.plugins.module_utils._formats.service_settings import with_block, with_port
from ansible_collections.ibfabric.core.plugins.module_utils._model import values
from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.module_utils._model.members import format_member, parse_member
from ansible_collections.ibfabric.core.plugins.module_utils._model.options import Build, spell_options

OPTIONS_FILE = """# The port
guid 0x0000000000000000
m_key 0x0000000000000000
sm_priority 0 # low
qos FALSE
routing_engine (null)
log_file "/var/log/opensm.log"
part_enforce both
qos_high_limit -1
qos_vlarb_low (null)
qos_sl2vl (null)
cc_ca_cong_setting_ccti_timer 0 0
"""
BUILD = Build(opensm_conf.read_options(OPTIONS_FILE.encode()))
_SECRET = "5ec2e7c0ffee"
_WANTED = {
    "m_key": f"0x{_SECRET}",
    "sm_priority": 7,
    "qos": True,
    "routing_engine": ["ftree", "minhop"],
    "log_file": "/var/log/my fabric.log",
    "cc_ca_cong_setting_ccti_timer": ["0 1", "1 150"],
}
COMMAND_LINES = ["-B -g 0x2c90300a00001 --config=/etc/opensm.conf -p7", "-QWe -routing ftree --Pconfig p -d2"]
SERVICE_FILES = [
    '# Ports\nPORTS="ALL"\n',
    "PORTS='0x0002c90300a00001 0x2c90300a00021' # two\nPRIORITY=3\n",
    "PORTS=NONE\n# BEGIN ibfabric.core.opensm\nOPTIONS=-B\n# END ibfabric.core.opensm\nGUIDS=\n",
]
VALUES = ["0x0002c90300a00011", "00:02:c9:03:00:a0:00:11", "0x10-0xfff,all", "ff12:401b::16", "0:4,1:8", "4096", "SELF"]


def check_options_file(content):
    rng = random.Random(zlib.crc32(content))
    wanted = spell_options({name: _WANTED[name] for name in rng.sample(sorted(_WANTED), 3)}, BUILD)
    before = opensm_conf.read_options(content)
    opensm_conf.misread_lines(content, BUILD)
    assert opensm_conf.edit_options(content, {}, BUILD) == content
    edited = opensm_conf.edit_options(content, wanted, BUILD)
    after = opensm_conf.read_options(edited)
    for name in wanted:
        assert opensm_conf.meaning(name, after, BUILD) == opensm_conf.meaning(name, wanted, BUILD)
    for name in BUILD.defaults.keys() - wanted.keys():
        assert after.get(name) == before.get(name), name
    assert opensm_conf.edit_options(edited, wanted, BUILD) == edited
    assert _SECRET.encode() in content or _SECRET not in opensm_conf.masked(edited, content)


def check_command_line(text):
    """The word in between is for a flag that still awaits its argument."""
    assert read_command_line([*text.split(" "), "x", "-F", "last"])["config_file"] == "last"


def check_service_settings(content):
    text, port = content.decode("latin-1"), 0x0002C90300A00011
    edited = with_block(text, "PRIORITY=9\n")
    assert edited.endswith("PRIORITY=9\n# END ibfabric.core.opensm\n")
    assert with_block(edited, "PRIORITY=9\n") == edited
    assert "# BEGIN" in text or edited.startswith(text)
    edited = with_port(text, port, 0x0002C90300A00001, keep_all=False)
    assert f"{port:x}" in edited.lower() or str(port) in edited
    assert with_port(edited, port, port, keep_all=False) == edited


def check_value(text):
    """Each reader refuses the text, or reads back what it makes of it."""
    for parse, spell in (
        (parse_member, format_member),
        (values.parse_pkey, values.format_pkey),
        (values.parse_pkey_set, lambda keys: "all" if len(keys) == 0x7FFF else list(keys)),
        (values.parse_mgid, values.format_mgid),
        (values.parse_mtu, values.MTU_BYTES.get),
        (values.parse_rate, values.RATE_GBPS.get),
        *((lambda value, name=name: spell_options({name: value}, BUILD)[name], str) for name in BUILD.defaults),
    ):
        value = None
        with suppress(FabricError):
            value = parse(text)
        try:
            assert value is None or parse(spell(value)) == value
        except FabricError as error:
            assert "sixteen digits" in str(error)  # noqa: PT017
