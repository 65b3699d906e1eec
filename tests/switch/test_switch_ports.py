from copy import deepcopy

import pytest

from support.mlnx_os import EDR, HDR, MODULAR, NDR, Faults


@pytest.mark.parametrize(
    ("model", "port", "split", "unsplit"),
    [
        (HDR, "1/5", "interface ib 1/5 module-type qsfp-split-2 force", "interface ib 1/5/1 module-type qsfp force"),
        (
            MODULAR,
            "2/1/5",
            "interface ib 2/1/5 module-type qsfp-split-2 force",
            "interface ib 2/1/5/1 module-type qsfp force",
        ),
        (NDR, "1/3/2", "interface ib 1/3/2 port-type split-2 force", "no interface ib 1/3/2/1 port-type force"),
    ],
)
def test_there_and_back(start_switch, model, port, split, unsplit):
    switch = start_switch(model=model)
    for state, command, interfaces in (("split", split, [f"{port}/1", f"{port}/2"]), ("unsplit", unsplit, [port])):
        task = {"ports": port, "state": state, "save": True}
        planned = switch.run("ib_port_split", **task, check=True)
        assert switch.writes == []
        done = switch.run("ib_port_split", **task)
        assert planned == done
        assert done["commands"] == switch.writes[1:] == [command, "configuration write"]
        assert done["ports"] == [{"name": port, "split": state == "split", "interfaces": interfaces}]
        assert switch.saved.split == ({port} if state == "split" else set())
        assert not switch.run("ib_port_split", **task)["changed"]
        assert switch.writes == []


def test_forty_ports_take_one_login_and_a_command_each(switch):
    switch.running.split.add("1/7")
    assert len(switch.run("ib_port_split", ports=["1/1-1/40"])["commands"]) == 39
    assert (len(switch.running.split), len(switch.logins), len(switch.commands)) == (40, 1, 39 + 7)
    assert switch.saved.split == set()


@pytest.mark.parametrize(
    ("model", "ports", "expected"),
    [
        (HDR, ["1/9 - 1/11", " IB1/2", "ib 1/02"], "1/2 1/9 1/10 1/11"),
        (HDR, ["1/1-2, 1/39\u20131/40,"], "1/1 1/2 1/39 1/40"),
        (NDR, "1/1/2-1/3/1", "1/1/2 1/2/1 1/2/2 1/3/1"),
        (HDR, "ALL", " ".join(f"1/{port}" for port in range(1, 41))),
    ],
)
def test_ports_as_people_type_them(start_switch, model, ports, expected):
    result = start_switch(model=model).run("ib_port_split", ports=ports, check=True)
    assert [port["name"] for port in result["ports"]] == expected.split()


@pytest.mark.parametrize(
    ("model", "task", "message"),
    [
        (HDR, {"split_ports": "1/1-1/41"}, "no port 1/41. It has 1/1-1/40"),
        (HDR, {"split_ports": [5]}, "no port 5. It has 1/1-1/40"),
        (HDR, {"unsplit_ports": "1/5/1"}, "half of a port on this switch. Name 1/5"),
        (HDR, {"split_ports": "1/9-1/2"}, "runs backwards"),
        (HDR, {"split_ports": "1/1\nreload noconfirm"}, "is not a port or a range"),
        (HDR, {"split_ports": "1/1-4", "unsplit_ports": "1/4"}, "1/4 cannot be both"),
        (NDR, {"split_ports": "1/3"}, "no port 1/3. It has 1/1/1-1/32/2"),
        (EDR, {"split_ports": "1/1"}, "this switch is a MSB7800-ES2F"),
    ],
)
def test_bad_requests_change_nothing(start_switch, model, task, message):
    switch = start_switch(model=model)
    assert message in switch.run("internal_switch", step="apply", **task, fails=True)["msg"]
    assert switch.writes == []


def test_a_live_link_needs_consent(start_switch):
    switch = start_switch(cabled=["1/2", "1/3/2", "1/9"])
    switch.running.split.add("1/3")
    task = {"step": "apply", "split_ports": "1/1-1/2", "unsplit_ports": "1/3"}
    assert switch.run("internal_switch", **{**task, "step": "plan"})["links_to_drop"] == ["1/3/2", "1/2"]
    assert "allow_link_down" in switch.run("internal_switch", **task, fails=True)["msg"]
    assert switch.writes == []
    switch.run("internal_switch", **task, allow_link_down=True)
    assert switch.running.split == {"1/1", "1/2"}


@pytest.mark.parametrize("comes_up_shut", [False, True])
def test_a_port_that_was_shut_down_stays_so(start_switch, comes_up_shut):
    switch = start_switch(new_ports_are_shut_down=comes_up_shut)
    switch.running.shut_down.add("1/2")
    for _run in range(2):
        assert "1/2/1, 1/2/2" in switch.run("ib_port_split", ports="1/1-1/2")["warnings"]
        assert switch.running.shut_down == {"1/2/1", "1/2/2"}
    switch.running.shut_down.add("1/1/1")
    assert not switch.run("ib_port_split", ports="1/1-1/2")["changed"]


def test_a_refusal_is_reported_and_leaves_no_port_shut_down(switch):
    refused = "interface ib 1/2 module-type qsfp-split-2 force"
    switch.faults.answers[refused] = "% No"
    result = switch.run("ib_port_split", ports="1/1-1/3", save=True, fails=True)
    assert (result["changed"], result["failed_command"]) == (True, refused)
    assert result["commands"][0] == "interface ib 1/1 module-type qsfp-split-2 force"
    assert (switch.running.split, switch.running.shut_down, switch.saved.split) == ({"1/1"}, set(), set())


def test_a_command_without_effect_is_found_out(switch):
    switch.faults.answers["interface ib 1/2 module-type qsfp-split-2 force"] = ""
    assert "shows 1/2 as before" in switch.run("ib_port_split", ports="1/1-1/2", fails=True)["msg"]


def test_a_save_without_effect_is_found_out(switch):
    switch.faults.answers["configuration write"] = ""
    assert "still shows unsaved" in switch.run("ib_port_split", ports="1/1", save=True, fails=True)["msg"]


def test_a_cut_at_any_step_is_mended_by_the_next_run(start_switch, monkeypatch):
    switch = start_switch(split_needs_shutdown=True, new_ports_are_shut_down=True, port_count=2)
    switch.hasten_logins(monkeypatch)
    switch.running.split.add("1/2")
    start, task = (
        deepcopy(switch.running),
        {"step": "apply", "split_ports": "1/1", "unsplit_ports": "1/2", "save": True},
    )
    switch.run("internal_switch", **task)
    goal, cuts = deepcopy(switch.saved), switch.cuts()
    assert (goal.split, goal.shut_down) == ({"1/1"}, set())
    for_good = [{**cut, "stays_away": True} for cut in cuts if "cut_after" in cut]
    for cut in cuts + for_good:
        switch.running, switch.saved = deepcopy(start), deepcopy(start)
        switch.faults = Faults(**cut)
        result = switch.run("internal_switch", **task, fails=True)
        assert "connection to the switch was lost" in result["msg"]
        assert result.get("changed") or switch.running == start
        assert not switch.running.shut_down or (cut in for_good and "may be left shut down" in result["msg"])
        switch.faults = Faults()
        switch.run("internal_switch", **task)
        assert switch.running == switch.saved == goal, cut
    assert not list(switch.folder.glob("state/unfinished/*"))
