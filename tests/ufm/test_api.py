"""The REST route, against the emulator."""

import json

import pytest

from support.labs import ISOLATING_DEFAULT, host, tenant
from support.modules import run_module
from support.requests import request
from support.ufm.calls import failure, step
from support.ufm.model import PKey
from support.ufm.server import Fault

STORAGE = {"pkey": 0x30, "members": {"full": [host(1)], "limited": [host(2)]}}


def members(ufm, pkey):
    return {f"0x{guid}": held[0] for guid, held in ufm.model.pkeys[pkey].guids.items()}


def test_module_with_check_mode_and_a_password_that_looks_like_a_key(ufm):
    ufm.password = "0x0030"
    login = {**ufm.login, "token": None, "username": ufm.username, "password": ufm.password}
    checked = run_module("ufm_partition", check=True, **login, **STORAGE)
    assert checked["changed"]
    assert host(2) in checked["diff"]["after"]
    assert not ufm.writes

    done = run_module("ufm_partition", **login, **STORAGE)
    assert (done["commands"], done["partitions"]) == (checked["commands"], checked["partitions"])
    assert [each["pkey"] for each in done["partitions"]] == ["0x7fff", "0x0030"]
    assert done["invocation"]["module_args"]["password"] == "********"
    assert members(ufm, 0x30) == {host(1): "full", host(2): "limited"}


def test_no_output_has_the_token_even_if_the_server_repeats_it(ufm):
    ufm.fail_write(1, Fault(500, f"Traceback: header was Basic {ufm.token}"))
    result = run_module("ufm_partition", fails=True, **ufm.login, **STORAGE)
    assert "Traceback: header was" in result["msg"]
    assert ufm.token not in result["output"]


def test_certificates(ufm):
    by_certificate = {"token": None, "client_cert": ufm.folder / "client.pem", "client_key": ufm.folder / "client.key"}
    assert "not trusted" in str(failure(ufm.login, ca_path=None))
    assert "not trusted" in str(failure(ufm.login, url=ufm.url.replace("127.0.0.1", "localhost")))
    assert "client_key" in str(failure({**ufm.login, **by_certificate}, client_key=ufm.folder / "server.key"))
    assert not ufm.requests
    assert step(ufm.login, [STORAGE], **by_certificate)["changed"]
    assert not step(ufm.login, [STORAGE], ca_path=None, validate_certs=False)["changed"]


def test_logins_as_users_type_them(ufm):
    for url in (f"{ufm.url}/", f" {ufm.url}/ufmRest/", ufm.url.removeprefix("https://")):
        assert step(ufm.login, url=url, token=f"{ufm.token}\n")["partitions_before"][0]["name"] == "management"
    for options, words in [
        ({"url": ufm.url.replace("https", "http")}, "Plain http"),
        ({"url": ufm.url.replace("//", "//me:hunter2@")}, "url must be"),
        ({"url": "https://127.0.0.1:65536"}, "url must be"),
        ({"url": "https://127.0.0.1.."}, "Check url"),
        ({"token": None}, "needs a login"),
        ({"token": "hunter2\nmore"}, "token has blanks"),
        ({"token": "hunter2"}, "does not accept the token"),
        ({"password": "hunter2"}, "Keep one"),
        ({"ca_path": ufm.folder / "none.pem"}, "ca_path: "),
    ]:
        message = str(failure(ufm.login, **options))
        assert words in message
        assert "hunter2" not in message


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(ufm, status):
    ufm.before_reply = lambda request: Fault(status, headers={"Location": f"{ufm.url}/ufmRestV3/elsewhere"})
    assert "never follow a redirect" in str(failure(ufm.login, [STORAGE]))
    assert len(ufm.requests) == 1


def test_what_the_api_cannot_do_is_refused_by_name_before_any_write(ufm):
    for fields, words in [
        ({"members": {"full": ["all_cas"]}}, "keyword ALL_CAS"),
        ({"members": {"both": [host(1)]}}, "members.both"),
        ({"mtu": 1024}, "mtu 1024"),
        ({"rate_gbps": 400}, "rate_gbps 400"),
        ({"scope": 5, "q_key": 1, "tclass": 1, "flow_label": 1}, "scope; q_key; tclass; flow_label"),
        ({"multicast_groups": [{"mgid": "ff12::1"}]}, "multicast_groups"),
        (tenant(0x20, 1, index0=True), "index0 in 0x0010 and 0x0020"),
        ({"pkey": 0x7FFF, "members": {"full": ["ALL"]}}, "default_membership = full"),
        ({"pkey": 0x7FFF, "members": {"full": ["SELF", host(1)]}}, "ufm_method: file"),
        ({"pkey": 0x7FFF, "mtu": 4096, "ipoib": False}, "ipoib: True, mtu: 2048"),
    ]:
        assert words in str(failure(ufm.login, [tenant(0x10, 1, index0=True), {"pkey": 0x20, **fields}]))
    assert not ufm.writes


def test_the_default_partition_is_compared_by_meaning(start_ufm):
    everyone = {"pkey": 0x7FFF, "name": "Default", "members": {"full": ["ALL"]}}
    ufm = start_ufm(default_membership="full")
    assert not step(ufm.login, [everyone], exclusive=True, managed_pkeys="all")["changed"]
    assert "default_membership = limited" in str(failure(ufm.login, [ISOLATING_DEFAULT]))
    assert host(1) in str(failure(ufm.login, fabric=request(quarantine=[int(host(1), 16)])))
    ufm.model.version = (6, 15)
    assert "does not tell" in str(failure(ufm.login, [everyone]))
    assert "taken to be full" in step(ufm.login, [STORAGE])["warnings"][0]


def test_a_partition_outlives_its_last_member_where_ufm_can_hold_it(ufm):
    step(ufm.login, [tenant(0x10, 1, mtu=4096, index0=True)])
    step(ufm.login, [tenant(0x10, 2)])
    assert ufm.model.pkeys[0x10].guids == {host(2)[2:]: ("full", True)}
    step(ufm.login, [tenant(0x10, 2, members_mode="remove")])
    assert ufm.model.pkeys == {0x10: PKey(False, {"mtu_limit": 4, "rate_limit": 10, "service_level": 0})}
    assert not step(ufm.login, [tenant(0x10, index0=True)])["changed"]

    ufm.model.version = (6, 11)
    result = step(ufm.login, [tenant(0x20)])
    assert not result["changed"]
    assert "0x0020) is left out" in result["warnings"][0]


def test_only_a_change_to_a_live_group_needs_a_restart(ufm):
    assert not step(ufm.login, [tenant(0x10, 1, ipoib=True)])["restart_required"]
    assert step(ufm.login, [{"pkey": 0x10, "mtu": 4096}])["restart_pkeys"] == ["0x0010"]


def test_a_write_without_effect_stops_the_run_before_anything_is_added(ufm):
    step(ufm.login, [tenant(0x10, 1, 2), tenant(0x20, 3)])
    ufm.fail_write(1, Fault(200))
    assert f"{host(2)} is full instead of no member" in str(failure(ufm.login, [tenant(0x10, 1), tenant(0x20, 2, 3)]))
    assert members(ufm, 0x20) == {host(3): "full"}


def test_ports_that_ufm_makes_too_strong_are_taken_out_again(start_ufm):
    ufm = start_ufm(makes_everyone_full=True, missing_is_404=True)
    assert "were taken out" in str(failure(ufm.login, [STORAGE]))
    assert members(ufm, 0x30) == {host(1): "full"}
    ufm.fail_write(2, Fault(500))
    assert "STILL HAVE" in str(failure(ufm.login, [STORAGE]))


def test_what_another_client_does_meanwhile_is_not_undone(ufm):
    def after_the_plan(change):
        def act(request):
            if request.path.startswith("/resources/pkeys/"):
                change(ufm.model.pkeys[0x10].guids)

        ufm.before_reply = act

    step(ufm.login, [tenant(0x10, 1)])
    after_the_plan(lambda guids: guids.update({host(3)[2:]: ("full", False)}))
    step(ufm.login, [tenant(0x10, 2, members_mode="add")])
    assert set(members(ufm, 0x10)) == {host(1), host(2), host(3)}

    after_the_plan(lambda guids: guids.pop(host(3)[2:], None))
    assert "another client" in str(failure(ufm.login, [{"pkey": 0x10, "ipoib": True, "members_managed": False}]))
    assert set(members(ufm, 0x10)) == {host(1), host(2)}


def test_replies_that_are_not_understood_lead_to_no_write(ufm):
    whole = {"partition": "a", "ip_over_ib": True, "guids": [], "qos_conf": PKey().qos}
    full = {"guid": host(1)[2:], "membership": "full", "index0": False}
    odd_members = [
        [{**full, "membership": "both"}],
        [{**full, "guid": "-1"}],
        [full, {**full, "membership": "limited"}],
        {},
    ]
    listings = [
        ["0x10"],
        {"0x10": {"partition": "a"}},
        {"0x10": {**whole, "guids": [full]}, "0x0010": whole},
        *({"0x10": {**whole, "guids": guids}} for guids in odd_members),
    ]
    for text in ("<html>Log in</html>", "[" * 100_000, *map(json.dumps, listings)):
        ufm.before_reply = lambda request, text=text: Fault(200, text) if "pkeys?" in request.path else None
        assert " is not " in str(failure(ufm.login, [STORAGE]))
    assert not ufm.writes
