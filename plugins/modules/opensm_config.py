#!/usr/bin/python
# Copyright (c) The ibfabric.core maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: opensm_config
short_description: Set options in OpenSM's opensm.conf
version_added: 0.1.0
description:
  - Edits options in place, and leaves all other lines as they are. An option that already has the value, by a line
    or by default, is not written.
  - Checks names against the installed OpenSM, so NVIDIA's extra options work where its build is installed, and
    values against their type and range.
  - Sends no signal and restarts nothing. Notify a handler that runs M(ibfabric.core.opensm_sweep), and look at
    RV(restart_required).
  - Also reports a change while an earlier write still waits for its sweep, so a handler that was missed runs the next
    time. That ends with M(ibfabric.core.opensm_sweep) or a restart. After a reload by other means, it ends when the
    ports show the change, or else once later runs have seen two sweeps end.
  - Warns if no running OpenSM reads the file, and names the one that it does read.
author: The ibfabric.core maintainers (!UNKNOWN)
extends_documentation_fragment:
  - ibfabric.core._opensm
  - ibfabric.core._opensm.diff
  - ibfabric.core._opensm.backup
  - ibfabric.core._opensm.lock
  - ibfabric.core._secrets
options:
  path:
    description:
      - The options file. By default the one in the environment variable E(IBFABRIC_OPENSM_CONFIG), or the one that
        the running OpenSM reads, or else the distribution's.
    type: path
  options:
    description:
      - Values by option name. Give booleans, numbers and lists as YAML has them.
      - Null restores the default. The default is then written out, because SIGHUP does not undo a removed line.
    type: dict
    required: true
notes:
  - The values of C(m_key), C(sm_key) and all other options that end in C(key), and of C(key_mgr_seed) and
    C(event_plugin_options), appear in no result, diff or log. A new file that holds one gets mode C(0600).
  - A flag on the daemon's command line overrides this file. The task warns when that affects one of its options.
seealso:
  - module: ibfabric.core.opensm_sweep
"""

EXAMPLES = r"""
- name: Tune OpenSM
  ibfabric.core.opensm_config:
    options:
      sweep_interval: 30
      qos: true
      qos_sl2vl: [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7]
      routing_engine: [ftree, minhop]
      m_key: "{{ vault_m_key }}"
      log_max_size: null
  register: tuned
  notify: Sweep

- name: Say what waits for a restart
  ansible.builtin.debug:
    var: tuned.restart_options
  when: tuned.restart_required
"""

RETURN = r"""
restart_required:
  description:
    - Whether a change is one that SIGHUP does not apply. Options that upstream OpenSM does not have count as such.
    - While an OpenSM reads the file, this stays true on later runs until it restarts or the change is reverted.
  returned: success
  type: bool
restart_options:
  description: The options that wait for the restart.
  returned: success
  type: list
  elements: str
  sample: [routing_engine]
sweep_required:
  description: Whether this or an earlier write, to any of the daemon's files, waits for M(ibfabric.core.opensm_sweep).
  returned: success
  type: bool
path:
  description: The options file.
  returned: success
  type: str
backup_file:
  description: The copy of the previous file.
  returned: when a backup was made
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import CONFIG_FILE_FALLBACK, SECRETS_OPTION, WRITE_OPTIONS, run
from ..module_utils._opensm.modules.opensm_config import edit_options_file


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **WRITE_OPTIONS,
            "path": {"type": "path", "fallback": CONFIG_FILE_FALLBACK},
            "executable": {"type": "path"},
            "options": {"type": "dict", "required": True},
            **SECRETS_OPTION,
        },
        supports_check_mode=True,
    )
    run(module, edit_options_file)


if __name__ == "__main__":
    main()
