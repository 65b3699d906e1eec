"""The pytest plugin of `make quick`. It skips each test that starts a lab or Ansible, which take seconds."""

import os
import sys
from pathlib import Path

import pytest


def _skip_at_ansible(event, arguments):
    if event == "subprocess.Popen" and Path(os.fsdecode(arguments[0])).name.startswith("ansible"):
        pytest.skip("it starts Ansible")


def pytest_configure():
    sys.addaudithook(_skip_at_ansible)


def pytest_runtest_setup(item):
    if "start_lab" in item.fixturenames:
        pytest.skip("it starts a lab")
