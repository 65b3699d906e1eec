"""Runs the switch modules' tasks in this process, over real SSH to an emulator. Each call is a run of its own."""

from functools import cache
from importlib import import_module

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.ibfabric.core.plugins.module_utils._model.errors import FabricError
from ansible_collections.ibfabric.core.plugins.plugin_utils._mlnx_os.session import Session
from ansible_collections.ibfabric.core.plugins.plugin_utils._mlnx_os.ssh_target import Settings, SshTarget
from support.mlnx_os import PASSWORD, Switch


class DrivenSwitch(Switch):
    """An emulator with the controller's side of it in `folder`. `settings` are those of the connection."""

    def __init__(self, folder, **options):
        super().__init__(**options)
        self.folder, self.known_hosts = folder, folder / f"known_hosts_{self.port}"
        self.known_hosts.write_text(self.known_hosts_line)
        self.settings = {
            "host": "127.0.0.1",
            "port": self.port,
            "password": PASSWORD,
            "ssh_args": self.host_variables(self.known_hosts)["ansible_ssh_common_args"],
            "state_dir": str(folder / "state"),
            "run_dir": str(folder),
            "timeout": 60,
        }

    def session(self):
        return Session(Settings(**self.settings))

    def hasten_logins(self, monkeypatch):
        """For tests with dozens of them. Each would start `ssh -G` and `ssh-keygen`, to get the same answers."""
        self.settings["host_key_checking"] = False
        monkeypatch.setattr(f"{Session.__module__}.SshTarget", cache(SshTarget))

    def cuts(self):
        """Each place to cut the last run. For a command that only reads, before and after are the same."""
        before = [{"cut_before": step} for step in range(len(self.commands))]
        return before + [{"cut_after": step} for step, line in enumerate(self.commands) if line in self.writes]

    def run(self, module, /, check=False, fails=False, **parameters):
        """`commands` and `logins` then hold this run's alone. With `fails=None` it may end either way."""
        action = import_module(f"ansible_collections.ibfabric.core.plugins.action.{module}").ActionModule
        validated = ArgumentSpecValidator(**action.arguments).validate(parameters)
        assert not validated.error_messages
        self.commands, self.logins, session = [], [], self.session()
        try:
            result = action.task(session, validated.validated_parameters, check)
        except FabricError as error:
            result = {**error.result, "failed": True, "msg": str(error)}
        finally:
            session.close()
        assert fails in (None, result.get("failed", False)), result
        assert PASSWORD not in repr(result)
        return {**result, "warnings": " ".join(result.get("warnings", ()))}
