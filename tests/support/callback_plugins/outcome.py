"""Writes how a playbook ended to the file in OUTCOME_FILE, and prints nothing."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase

RESULTS = ("fabric_result", "opensm_result", "switch_result", "ufm_result")


class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "notification", "outcome"

    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.variables, self.hosts, self.errors = None, {}, []

    def v2_playbook_on_play_start(self, play):
        self.variables = play.get_variable_manager()

    def v2_runner_on_start(self, host, task):
        self.hosts[host.name] = host

    def v2_runner_on_failed(self, result, ignore_errors=False):
        outcome = result.result if hasattr(result, "result") else result._result  # Before ansible-core 2.19.
        failed_items = [item for item in outcome.get("results", ()) if item.get("failed")]
        if not ignore_errors:
            self.errors += [str(each.get("msg")) for each in failed_items or [outcome]]

    def v2_playbook_on_stats(self, stats):
        known = {name: self.variables.get_vars(host=host, include_hostvars=False) for name, host in self.hosts.items()}
        outcome = {
            "results": {kind: {name: own[kind] for name, own in known.items() if kind in own} for kind in RESULTS},
            "errors": list(dict.fromkeys(self.errors)),
            "changed": sorted(stats.changed),
        }
        Path(os.environ["OUTCOME_FILE"]).write_text(json.dumps(outcome, default=str))
