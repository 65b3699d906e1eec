"""What is known about upstream OpenSM's options, beyond the names and defaults that a build reports itself."""

from __future__ import annotations

import re

_RELOADED = """
    m_key sm_key sa_key m_key_lease_period m_key_protection_level m_key_lookup sweep_interval max_wire_smps
    max_wire_smps2 max_smps_timeout max_msg_fifo_timeout sm_priority max_op_vls force_link_speed force_link_speed_ext
    force_link_width fdr10 reassign_lids ignore_other_sm disable_multicast subnet_timeout packet_life_time
    vl_stall_count leaf_vl_stall_count head_of_queue_lifetime leaf_head_of_queue_lifetime local_phy_errors_threshold
    overrun_errors_threshold use_mfttop sminfo_polling_timeout polling_retry_number force_heavy_sweep
    port_profile_switch_nodes sweep_on_trap connect_roots log_max_size log_flags force_log_flush accum_log_file
    no_partition_enforcement part_enforce keep_pkey_indexes sm_assigned_guid qos suppress_sl2vl_mad_status_errors
    port_shifting scatter_ports sa_db_dump torus_config do_mesh_analysis exit_on_fatal honor_guid2lid_file
    babbling_port_policy drop_event_subscriptions ipoib_mcgroup_creation_validation mcgroup_join_validation
    use_original_extended_sa_rates_only use_optimized_slvl fsync_high_avail_files congestion_control cc_cct
    enable_quirks no_clients_rereg consolidate_ipv6_snm_req lash_start_vl sm_sl nue_max_num_vls log_prefix
    quasi_ftree_indexing cc_(sw|ca)_cong_setting_.+ qos_((ca|sw0|swe|rtr)_)?(max_vls|high_limit|vlarb_(high|low)|sl2vl)
"""

# The first line that names an option gives its range.
_RANGES = (
    (0, 2, "fdr10"),
    (0, 3, "m_key_protection_level"),
    (0, 7, "lmc vl_stall_count leaf_vl_stall_count"),
    (1, 5, "max_op_vls"),
    (0, 15, "(master_)?sm_priority sm_sl lash_start_vl nue_max_num_vls force_link_speed .+_errors_threshold"),
    (0, 15, "qos_(.+_)?max_vls"),
    (0, 31, "subnet_timeout packet_life_time (leaf_)?head_of_queue_lifetime force_link_speed_ext"),
    (-1, 255, "qos_(.+_)?high_limit"),
    (0, 255, "force_link_width log_flags sm_assigned_guid cc_sw_cong_setting_(.*threshold|packet_size)"),
    (1, 0xFFFF, "perfmgr_sweep_time_s"),
    (0, 0xFFFF, "m_key_lease_period console_port max_reverse_hops cc_ca_cong_setting_.+ .+_marking_rate"),
    (0, 0x7FFFFFFF, "max_wire_smps2? scatter_ports"),
    (1, 0xFFFFFFFF, "perfmgr_max_outstanding_queries"),
    (0, (1 << 256) - 1, "cc_sw_cong_setting_(victim|credit)_mask"),
    (0, 0xFFFFFFFF, ".+_(timeout|retries) sweep_interval polling_retry_number log_max_size"),
    (0, 0xFFFFFFFF, "cc_max_outstanding_mads cc_sw_cong_setting_control_map perfmgr_xmit_wait_threshold"),
)

_ONLY_NVIDIAS = """
    virt_.+ ar_.+ adv_routing_engine shield_mode pfrn_.+ hbf_.+ sharp_enabled m_key_per_port key_mgr_seed
    (vs|n2n)_key_.+ sa_enhanced_trust_model sa_etm_.+ hm_.+ master_sm_(priority|lid) allowed_sm_guids mlnx_.+
"""

# NVIDIA's defaults that are outside upstream's range. Upstream takes its own default in their place.
NVIDIAS_DEFAULTS = {"fdr10": 255}
SECRET_NAME = r"\w*key|key_mgr_seed|event_plugin_options"
CHOICES = {"part_enforce": ("both", "in", "out", "off")}
ROUTING_ENGINES = frozenset(
    {"minhop", "updn", "dnup", "file", "ftree", "lash", "dor", "torus-2QoS", "nue", "dfsssp", "sssp", "no_fallback"}
)


def is_reloaded(name: str) -> bool:
    """Whether SIGHUP applies the option. Of options that only other builds have, that is not known."""
    return _is_among(name, _RELOADED)


def is_secret(name: str) -> bool:
    return _is_among(name, SECRET_NAME)


def is_only_nvidias(name: str) -> bool:
    """Whether the option is among the common ones that only NVIDIA's build has."""
    return _is_among(name, _ONLY_NVIDIAS)


def is_per_service_level(name: str) -> bool:
    """Whether the option takes a line for each SL."""
    return _is_among(name, "cc_ca_cong_setting_(ccti_.+|trigger_threshold)")


def range_of(name: str) -> tuple[int, int] | None:
    return next(((lowest, highest) for lowest, highest, names in _RANGES if _is_among(name, names)), None)


def reserved_values(name: str, is_nvidia: bool) -> range:
    """The values within the option's range that it cannot have."""
    gaps = {
        "force_link_speed": range(8, 15),
        "force_link_speed_ext": range(16 if is_nvidia else 8, 30),
        "force_link_width": range(32, 255),
    }
    return gaps.get(name, range(0))


def _is_among(name: str, patterns: str) -> bool:
    return re.fullmatch("|".join(patterns.split()), name) is not None
