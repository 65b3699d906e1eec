"""What an emulated switch is, and what it remembers."""

from dataclasses import dataclass, field

HDR, NDR, MODULAR, EDR = "MQM8700-HS2F", "MQM9700-NS2F", "MCS8500", "MSB7800-ES2F"
PORTS = {
    HDR: [f"1/{port}" for port in range(1, 41)],
    NDR: [f"1/{cage}/{port}" for cage in range(1, 33) for port in (1, 2)],
    MODULAR: [f"{leaf}/{chip}/{port}" for leaf in (1, 2) for chip in (1, 2) for port in range(1, 21)],
    EDR: [f"1/{port}" for port in range(1, 37)],
}
FACTORY_PASSWORD = "admin"


@dataclass
class Partition:
    pkey: int
    ipoib: bool = False
    mtu: str | None = None
    members: dict = field(default_factory=dict)  # By "ALL" or a GUID with colons, in the order of adding.


@dataclass
class Configuration:
    """A new one is the factory's."""

    hostname: str = "switch-a1b2c3"
    passwords: dict = field(default_factory=lambda: {"admin": FACTORY_PASSWORD})
    authorized_keys: list = field(default_factory=list)
    asks_wizard: bool = True
    split: set = field(default_factory=set)
    shut_down: set = field(default_factory=set)
    descriptions: dict = field(default_factory=dict)
    sm_enabled: bool = False
    sm_priority: int = 0
    sweep_interval: int = 10
    routing_engines: list = field(default_factory=list)
    partitions: dict = field(default_factory=lambda: {"Default": Partition(0x7FFF, True, members={"ALL": "full"})})


@dataclass
class Behaviour:
    """Where switches differ, or the sources are silent. Tests may change these at any time."""

    delay: float = 0  # Seconds for each command.
    banner_delay: float = 0  # Seconds between the lines at login.
    piece_size: int = 0  # Output is sent in pieces of this many bytes.
    port_count: int | None = None  # Only the first so many are shown, which makes a test quicker.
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
    old_algorithms: bool = False
    reset_changes_host_key: bool = False
    reset_asks_wizard: bool = True
    shortest_password: int = 1
    boot_refusals: int = 2  # Connections that a reboot turns away. A count, so that no test depends on time.
    sm_start_polls: int = 1  # How often a manager that was just enabled is still "not active".
    garbles_invented_text: bool = False


@dataclass
class Faults:
    cut_before: int | None = None  # The connection ends at the command with this index in `Switch.commands`,
    cut_after: int | None = None  # or once that has been carried out, without an answer.
    stays_away: bool = False  # The cut sets `is_away`.
    is_away: bool = False  # Connections are turned away.
    answers: dict = field(default_factory=dict)  # Commands that print this instead, and do nothing. None hangs.
