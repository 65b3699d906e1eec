import pytest

from support.labs import tenant
from support.requests import request


def test_settings_come_first_and_the_task_waits_for_the_manager(start_switch):
    switch = start_switch(sm_start_polls=2)
    task = {"enabled": True, "priority": "14", "routing_engines": ["ftree", "UPDN"], "sweep_interval": 5}
    planned = switch.run("ib_switch_sm", **task, check=True)
    assert switch.writes == []
    done = switch.run("ib_switch_sm", **task)
    expected = ["ib sm sm-priority 14", "ib sm routing-engines ftree updn", "ib sm sweep-interval 5", "ib sm"]
    assert done["commands"] == planned["commands"] == expected
    assert (done["sm"]["running"], switch.sm_polls) == (True, 3)
    assert not switch.run("ib_switch_sm", **task)["changed"]
    assert switch.writes == []
    assert "may need a restart" in switch.run("ib_switch_sm", routing_engines="updn")["warnings"]
    done = switch.run("ib_switch_sm", enabled=False, routing_engines=[])
    assert (done["commands"], done["sm"]["running"]) == (["no ib sm", "no ib sm routing-engines"], False)


def test_enabled_is_not_running(start_switch):
    switch = start_switch(sm_start_polls=10**6)
    for changed in (True, False):
        result = switch.run("ib_switch_sm", enabled=True, timeout=0, fails=True)
        assert "enabled, but does not run" in result["msg"]
        assert result["changed"] == changed


@pytest.mark.parametrize(
    ("task", "message"),
    [({"priority": 16}, "priority: must be"), ({"routing_engines": ["ftree?"]}, "is not the name of an engine")],
)
def test_bad_settings(switch, task, message):
    assert message in switch.run("ib_switch_sm", **task, fails=True)["msg"]
    assert switch.logins == []


def test_a_standby_is_planned_and_split_but_its_manager_is_left_to_the_master(start_switch):
    switch = start_switch(ha_group="pod", ha_role="standby")
    for module, task in (("ib_switch_sm", {"priority": 1}), ("ib_switch_partition", tenant(0x10, 1))):
        assert "virtual IP" in switch.run(module, **task, fails=True)["msg"]
        assert switch.writes == []
    planned = switch.run("internal_switch", step="plan", partitions=[tenant(0x10, 1)])
    assert (planned["sm"]["ha_role"], len(planned["commands"])) == ("standby", 2)
    assert switch.run("internal_switch", step="apply", split_ports="1/1", sm={"priority": 0})["changed"]


def test_the_fabric_is_not_promised_what_a_standby_does_not_get(start_switch):
    switch = start_switch(ha_group="pod", ha_role="standby")
    switch.running.sm_enabled = True
    task = {"sm": {"enabled": False, "priority": 7}, "fabric": request()}
    planned = switch.run("internal_switch", step="plan", **task)
    assert (planned["commands"], planned["sm"]["enabled_after"], planned["sm"]["priority"]) == ([], True, 0)
    assert "differs from its switch_sm in enabled, priority" in planned["warnings"]


def test_an_unsettled_role_is_waited_for(start_switch):
    switch = start_switch(ha_group="pod", ha_role="*unknown*")
    switch.on_event = lambda kind, text: text == "show version" and setattr(switch.behaviour, "ha_role", "master")
    assert switch.run("ib_switch_sm", priority=1)["sm"]["ha_role"] == "master"
