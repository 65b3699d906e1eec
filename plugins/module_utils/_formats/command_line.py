"""OpenSM's command line, as the options that it sets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

CONFIG_FILE, EXITS_AT_ONCE = "config_file", "exits_at_once"  # Flags that are no option of opensm.conf.


class _Flag(NamedTuple):
    option: str
    value: str | None = None  # What a flag without an argument sets.


# Long name, short name or -, the option if its name differs, and the value if the flag takes none.
_TABLE = f"""
    config F {CONFIG_FILE}; create-config c {EXITS_AT_ONCE}; version - {EXITS_AT_ONCE} TRUE;
    help h {EXITS_AT_ONCE} TRUE; debug d -; pidfile J -; once o - TRUE; verbose v log_flags 0x07;
    V V log_flags 0xff; D D log_flags;
    guid g; lmc l; sweep s sweep_interval; timeout t transaction_timeout; retries - transaction_retries;
    ignore_guids i port_prof_ignore_file; hop_weights_file w; port_search_ordering_file O; log_file f;
    dimn_ports_file - port_search_ordering_file; log_limit L log_max_size; erase_log_file e accum_log_file FALSE;
    Pconfig P partition_config_file; no_part_enforce N no_partition_enforcement TRUE; part_enforce Z;
    allow_both_pkeys W allow_both_pkeys TRUE; qos Q qos TRUE; qos_policy_file Y; cc_key -; maxsmps n max_wire_smps;
    congestion_control - congestion_control TRUE; console q; console-port C console_port; priority p sm_priority;
    reassign_lids r reassign_lids TRUE; subnet_prefix -; smkey k sm_key; routing_engine R; lfts_file U;
    ucast_cache A use_ucast_cache TRUE; connect_roots z connect_roots TRUE; lid_matrix_file M lid_matrix_dump_file;
    sadb_file S sa_db_file; root_guid_file a; cn_guid_file u; io_guid_file G; port-shifting - port_shifting TRUE;
    scatter-ports - scatter_ports; max_reverse_hops H; ids_guid_file m; guid_routing_order_file X; sm_sl -;
    stay_on_fatal y exit_on_fatal FALSE; honor_guid2lid x honor_guid2lid_file TRUE; daemon B daemon TRUE;
    inactive I sm_inactive TRUE; perfmgr - perfmgr TRUE; perfmgr_sweep_time_s -; prefix_routes_file -;
    consolidate_ipv6_snm_req - consolidate_ipv6_snm_req TRUE; do_mesh_analysis - do_mesh_analysis TRUE;
    lash_start_vl -; log_prefix -; torus_config -; nue_max_num_vls -; dump_files_dir -;
    guid_routing_order_no_scatter - guid_routing_order_no_scatter TRUE
"""
_ROWS = [row.split() for row in _TABLE.split(";")]
_LONG = {long: _Flag(*(rest or [long])) for long, _short, *rest in _ROWS}
_SHORT = {short: _LONG[long] for long, short, *_rest in _ROWS if short != "-"}


def read_command_line(arguments: Sequence[str]) -> dict[str, str]:
    """The options set. As in getopt_long_only, one dash and any unique beginning do. Unknown flags are skipped."""
    options = {}
    remaining = iter(arguments)
    for argument in remaining:
        for flag, attached in _flags_in(argument):
            options[flag.option] = flag.value or attached or next(remaining, "")
    options.pop("-", None)
    return options


def flag_for(option: str) -> str:
    """The flag that sets this option, such as -P."""
    long, short = next(row[:2] for row in _ROWS if _LONG[row[0]].option == option)
    return f"--{long}" if short == "-" else f"-{short}"


def _flags_in(argument: str) -> Iterator[tuple[_Flag, str]]:
    name, _equals, attached = argument.lstrip("-").partition("=")
    if not argument.startswith("-") or not name:
        return
    matches = [name] if name in _LONG else [long for long in _LONG if long.startswith(name)]
    if len(matches) == 1 and argument[1:] not in _SHORT:
        yield _LONG[matches[0]], attached
    elif not argument.startswith("--"):
        for position, letter in enumerate(argument[1:], 2):
            if letter not in _SHORT:
                return
            yield _SHORT[letter], argument[position:]
            if _SHORT[letter].value is None:
                return
