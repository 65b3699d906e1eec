"""What only Ansible itself can show: the connection plugin, the session between tasks, and the role."""

import json
import re
import tempfile
from pathlib import Path

from support.labs import wait_until
from support.mlnx_os import write_inventory
from support.mlnx_os.server import PASSWORD
from support.modules import run_module, run_playbook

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


def processes_that_mention(path):
    def mentions(command_line):
        try:
            return bytes(path) in command_line.read_bytes()
        except OSError:
            return False

    return list(filter(mentions, Path("/proc").glob("[0-9]*/cmdline")))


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
        places = {"ANSIBLE_HOME": str(tmp_path / ("long" * 30)), "ANSIBLE_LOG_PATH": str(log), "TMPDIR": sockets}
        output = run_playbook("-i", inventory, play, "-vvvv", "--diff", fails=True, **places)
        wait_until(lambda: not processes_that_mention(play))
        assert not list(Path(sockets).glob("ibfabric-*"))
    recap = " ".join(output.split("PLAY RECAP")[1].split())
    assert re.search(r"good : ok=\d+ changed=4 unreachable=0 failed=0", recap), output
    assert (good.logins, locked.logins) == ([("admin", PASSWORD, True)], [("admin", PASSWORD, False)])
    assert "rejected the password" in output
    assert '"port 1/40": "split"' in output
    assert PASSWORD not in output + log.read_text() + json.dumps(good.commands)


def test_another_connection_is_named():
    assert "ansible_connection: ibfabric.core.mlnx_os" in run_module("ib_switch_info", fails=True)["msg"]
