"""What an emulated switch remembers, and how it behaves where switches differ."""

from __future__ import annotations

from dataclasses import dataclass, field

FACTORY_PASSWORD = "admin"
ENGINES = frozenset({"dor", "file", "ftree", "lash", "minhop", "updn", "dnup"})


@dataclass
class Partition:
    pkey: int
    ipoib: bool = False
    mtu: str | None = None
    members: dict[str, str] = field(default_factory=dict)  # By "ALL" or a GUID with colons, in the order of adding.


def _open_default() -> dict[str, Partition]:
    return {"Default": Partition(0x7FFF, True, members={"ALL": "full"})}


@dataclass
class Configuration:
    """A new one is the factory's."""

    hostname: str = "switch-a1b2c3"
    passwords: dict[str, str] = field(default_factory=lambda: {"admin": FACTORY_PASSWORD}, repr=False)
    authorized_keys: list[str] = field(default_factory=list)
    asks_wizard: bool = True
    split: set[str] = field(default_factory=set)
    shut_down: set[str] = field(default_factory=set)
    descriptions: dict[str, str] = field(default_factory=dict)
    sm_enabled: bool = False
    sm_priority: int = 0
    sweep_interval: int = 10
    routing_engines: list[str] = field(default_factory=list)
    partitions: dict[str, Partition] = field(default_factory=_open_default)


@dataclass
class Behaviour:
    """Where switches differ, or the sources are silent."""

    factory_password: str = field(default=FACTORY_PASSWORD, repr=False)
    old_layout: bool = False  # `show ib partition` before 3.6.8010.
    prompt_style: str = "{star}{host} [{group}: {role}]{mode} {sign} "
    ha_group: str = "standalone"
    ha_role: str = "master"
    keeps_pager: bool = False
    keeps_escapes: bool = False  # With the pager off.
    split_needs_shutdown: bool = False
    new_ports_are_shut_down: bool = False
    split_ends_in_interface_mode: bool = False
    shows_mtu: bool = True
    keyboard_interactive: bool = False
    reset_changes_host_key: bool = False
    reset_asks_wizard: bool = True
    shortest_password: int = 1
    boot_refusals: int = 2  # Connections that a reboot turns away. A count, so that nothing depends on time.
    sm_start_polls: int = 1  # How often a manager that was just enabled is still "not active".
    sees_other_manager: bool = False  # Its links are then active without a manager of its own.
    takes_any_sm_setting: bool = False  # A switch may have more engines and longer intervals than the sources show.
