"""What only Ansible itself can show: the connection plugin, the session between tasks, and the role."""

import json
import re
import tempfile
from pathlib import Path

import pytest

from support.labs import wait_until
from support.mlnx_os import PASSWORD, write_inventory
from support.modules import ROOT, only_in_full, run_module, run_playbook

PLAY = """
- hosts: ib_switches
  gather_facts: false
  become: true
  become_user: nobody-of-this-name
  tasks:
    - ibfabric.core.ib_port_split: {ports: 1/1-1/40, allow_link_down: true}
      ignore_errors: true
    - ibfabric.core.ib_switch_partition: {pkey: 0x10, members: {full: [SELF]}}
    - ibfabric.core.ib_switch_sm: {enabled: true}
    - ansible.builtin.include_role: {name: ibfabric.core.switch, apply: {check_mode: true}}
      vars: {switch_unsplit_ports: [1/2], switch_partitions: [{pkey: 0x10, state: absent}]}
    - ibfabric.core.ib_switch_info:
      register: info
    - ansible.builtin.assert:
        that: [info.sm.running, info.ports | selectattr('split') | length == 40, switch_result.commands | length == 3]
"""


def processes_that_mention(text):
    """Those with the text in their environment."""

    def mentions(environment):
        try:
            return text.encode() in environment.read_bytes()
        except OSError:
            return False

    return list(filter(mentions, Path("/proc").glob("[0-9]*/environ")))


def test_a_play_takes_one_login_and_leaves_no_password_or_process(start_switch, tmp_path):
    good, locked = start_switch(name="good"), start_switch(name="locked")
    locked.running.passwords["admin"] = "another"
    inventory, play, log = write_inventory(tmp_path, [good, locked]), tmp_path / "play.yml", tmp_path / "log"
    play.write_text(PLAY)
    hosts = json.loads(inventory.read_text())
    for variables in hosts["ib_switches"]["hosts"].values():
        variables["ansible_ssh_extra_args"] = variables.pop("ansible_ssh_common_args")
    hosts["ib_switches"]["hosts"]["locked"]["ansible_connect_timeout"] = 0  # Being idle forgets no rejection.
    inventory.write_text(json.dumps(hosts))
    with tempfile.TemporaryDirectory() as sockets:
        places = {"ANSIBLE_LOG_PATH": str(log), "ANSIBLE_PERSISTENT_CONTROL_PATH_DIR": sockets}
        output = run_playbook(
            "-i", inventory, play, "-vvvv", "--diff", fails=True, ANSIBLE_PERSISTENT_LOG_MESSAGES="true", **places
        )
        wait_until(lambda: not processes_that_mention(sockets))
        assert not list(Path(sockets).iterdir())
    recap = " ".join(output.split("PLAY RECAP")[1].split())
    assert re.search(r"good : ok=\d+ changed=4 unreachable=0 failed=0", recap), output
    assert (good.logins, locked.logins) == ([("admin", PASSWORD, True)], [("admin", PASSWORD, False)])
    assert "rejected the password" in output
    assert '"port 1/40": "split"' in output
    assert PASSWORD not in output + log.read_text() + json.dumps(good.commands)


LIFETIME = """
- hosts: ib_switches
  gather_facts: false
  tasks:
    - ansible.builtin.set_fact: {needs: no switch}
    - ansible.builtin.command: "true"
- hosts: reset
  gather_facts: false
  tasks:
    - ibfabric.core.ib_port_split: {ports: 1/1, allow_reset: true, backup_path: old.cfg}
- hosts: near:far
  gather_facts: false
  tasks:
    - ibfabric.core.ib_switch_info:
      register: info
      failed_when: info.hostname != inventory_hostname
    - ansible.builtin.meta: reset_connection
    - ibfabric.core.ib_switch_info:
"""


@pytest.mark.parametrize(
    "core", [".venv", *(pytest.param(f".cache/{age}-core", marks=only_in_full) for age in ("oldest", "newest"))]
)
def test_each_switch_has_its_own_session_which_outlasts_a_reboot(core, start_switch, tmp_path, monkeypatch):
    idle, near, far = (start_switch(name=name) for name in ("idle", "near", "far"))
    reset = start_switch(name="reset", split_ready=False, boot_refusals=10)  # About 5 s.
    inventory, play = write_inventory(tmp_path, [idle, near, far, reset]), tmp_path / "plays" / "play.yml"
    play.parent.mkdir()
    play.write_text(LIFETIME)
    content = json.loads(inventory.read_text())
    hosts = content["ib_switches"]["hosts"]
    hosts["reset"]["ansible_command_timeout"] = 3
    for switch in (near, far):  # To Ansible they have one address, as behind two jump hosts.
        del hosts[switch.name]["ansible_port"]
        arguments = f"-F /dev/null -o UserKnownHostsFile=known_hosts -o Port={switch.port}"
        hosts[switch.name]["ansible_ssh_common_args"] = arguments
    inventory.write_text(json.dumps(content))
    monkeypatch.chdir(tmp_path)
    run_playbook("-i", inventory, play, program=ROOT / core / "bin" / "ansible-playbook")
    assert [len(switch.logins) for switch in (idle, near, far, reset)] == [0, 2, 2, 2]
    assert (play.parent / "old.cfg").is_file()


def test_another_connection_is_named():
    assert "ansible_connection: ibfabric.core.mlnx_os" in run_module("ib_switch_info", fails=True)["msg"]
