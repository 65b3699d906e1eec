"""The security profile `tenants`: the options that keep a tenant's root user from managing the fabric."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from .errors import FabricError, located
from .options import UNSET, Build, spell_options
from .values import format_guid

NO_PROFILE, TENANTS = "none", "tenants"
KEYS = ("m_key", "sm_key", "sa_key")
LEVEL, PER_PORT, SEED, ALLOWED_MANAGERS = "m_key_protection_level", "m_key_per_port", "key_mgr_seed", "allowed_sm_guids"
PROTECTING_LEVEL = 2
# About 18 hours, the most that a port takes. It outlasts an outage of all managers, and unlike 0 it lets a fabric
# whose keys are lost come back without a power cycle.
LEASE_SECONDS = 0xFFFF
_PICK_AT_RANDOM = (1 << 64) - 1  # To NVIDIA's build. Each manager would pick its own, and no file would hold it.
_KEY_BUILD = Build(dict.fromkeys((*KEYS, SEED), format_guid(0)))
_HOW_TO_MAKE_KEYS = (
    "Make each key with `echo 0x$(openssl rand -hex 8)`, put it in quotes in a file that `ansible-vault create` "
    'encrypts, and name it in fabric_opensm, as in m_key: "{{ vault_m_key }}".'
)


@dataclass(frozen=True)
class Protection:
    title: str
    exposure: str  # What a tenant can do without it.
    options: Mapping[str, object]  # None stands for a value that `profile_options` works out.

    def is_offered_by(self, build: Build) -> bool:
        """Whether the build has the first option, which turns it on."""
        return next(iter(self.options)) in build.defaults


PROTECTIONS = (
    Protection(
        "M_Key protection",
        "any host can read the M_Key, and then change any port",
        {LEVEL: PROTECTING_LEVEL, "m_key_lease_period": LEASE_SECONDS, "m_key_lookup": True},
    ),
    Protection(
        "partition enforcement",
        "a host can send with any P_Key",
        {"part_enforce": "both", "no_partition_enforcement": False},
    ),
    Protection("an M_Key for each port", "the key of one port opens all ports", {PER_PORT: True}),
    Protection(
        "vendor-specific keys",
        "any host can send vendor-specific management packets",
        {"vs_key_enable": 2, "vs_key_ci_protect_bits": 1, "vs_key_lease_period": LEASE_SECONDS, SEED: None},
    ),
    Protection(
        "congestion control keys",
        "any host can change congestion control",
        {"cc_key_enable": 2, "cc_key_protect_bit": 1, "cc_key_lease_period": LEASE_SECONDS, SEED: None},
    ),
    Protection(
        "node-to-node keys",
        "any host can send node-to-node management packets",
        {"n2n_key_enable": 2, "n2n_key_protect_bit": 1, "n2n_key_lease_period": LEASE_SECONDS, SEED: None},
    ),
    Protection(
        "the SA's trust model",
        "any host can act for another port at the SA, and register without limit",
        {
            "sa_enhanced_trust_model": True,
            "sa_etm_allow_untrusted_proxy_requests": False,
            "sa_etm_allow_untrusted_guidinfo_rec": False,
            "sa_etm_allow_guidinfo_rec_by_vf": False,
            "sa_etm_max_num_mcgs": 128,
            "sa_etm_max_num_srvcs": 32,
            "sa_etm_max_num_event_subs": 32,
            "sa_check_sgid_spoofing": True,
        },
    ),
    Protection("a list of allowed managers", "only the keys keep a tenant's manager out", {ALLOWED_MANAGERS: None}),
)


def profile_options(build: Build, given: Mapping[str, str], manager_ports: Collection[int]) -> dict[str, str]:
    """The profile's options that this build has, as OpenSM spells them. `given` are git's, spelled, which then win.

    Without `manager_ports` any manager is allowed, since a list that lacks one would split the fabric.
    """
    values = {name: value for each in PROTECTIONS if each.is_offered_by(build) for name, value in each.options.items()}
    worked_out = {
        SEED: seed_for(int(given.get("m_key", "0"), 0)),
        ALLOWED_MANAGERS: ",".join(map(format_guid, sorted(manager_ports))) or UNSET,
        # This option forces the other two, and would so overrule git.
        PER_PORT: int(given.get(LEVEL, PROTECTING_LEVEL)) >= PROTECTING_LEVEL and given.get("m_key_lookup") != "FALSE",
    }
    return spell_options({name: worked_out.get(name, values[name]) for name in values if name in build.defaults}, build)


def not_offered(build: Build) -> list[Protection]:
    return [protection for protection in PROTECTIONS if not protection.is_offered_by(build)]


def seed_for(m_key: int) -> str:
    """The seed of the class keys, where git gives none. Without a seed, those keys would be the M_Key itself."""
    return "0x" + hashlib.sha256(f"{SEED} {m_key}".encode()).hexdigest()[:16]


def key_protects(options: Mapping[str, str]) -> bool:
    """Whether ports answer only those who have the M_Key. `options` are those that differ from the defaults."""
    return "m_key" in options and (options.get(PER_PORT) == "TRUE" or options.get(LEVEL) in ("2", "3"))


def require_keys(options: Mapping[str, object]) -> None:
    """Refuses options whose keys are missing or known to all. No message holds a key."""
    with located(f"fabric_security_profile: {TENANTS}"):
        spelled = spell_options({name: options.get(name) for name in _KEY_BUILD.defaults}, _KEY_BUILD)
        keys = {name: int(value, 0) for name, value in spelled.items()}
        if missing := [name for name in KEYS if keys[name] in (0, 1)]:
            raise FabricError(
                f"fabric_opensm lacks a secret value for {', '.join(missing)}. Everyone knows 0 and 1, the defaults. "
                + _HOW_TO_MAKE_KEYS
            )
        if random := [name for name, key in keys.items() if key == _PICK_AT_RANDOM]:
            raise FabricError(
                f"with all bits of {', '.join(random)} set, NVIDIA's OpenSM picks a value that no other manager knows. "
                + _HOW_TO_MAKE_KEYS
            )
