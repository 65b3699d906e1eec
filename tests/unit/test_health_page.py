"""What health.html holds, without a browser."""

import base64
import hashlib
import json
import re
from html.parser import HTMLParser

import pytest

from ansible_collections.ibfabric.core.plugins.module_utils._model.fat_tree import fat_tree
from ansible_collections.ibfabric.core.plugins.module_utils._model.topology import Topology
from ansible_collections.ibfabric.core.plugins.module_utils._system.topology_files import load_topology
from ansible_collections.ibfabric.core.plugins.plugin_utils._fabric.report.health_html import health_page
from support.cabled import cabled, guid_of, hosts_on, mesh, rails, ring
from support.modules import SHARED

HOSTILE = "</script><img src=x onerror=alert(1)>\"' {{ 7*7 }} <!--"


class Page(HTMLParser):
    def __init__(self, topology, *problems, **more):
        super().__init__()
        data = {"time": "now", "passed": not problems, "headline": "Done.", "plan": ["plan"], "source": "sm"}
        data.update(checked={"links": 1, "ports_with_counters": 0}, unread=[], notes=[], problems=problems)
        self.tags, self.text, self.html = [], [], health_page({**data, **more}, topology)
        self.feed(self.html)
        self.data = json.loads(re.search(r'(?s)id="data">(.*?)</script>', self.html)[1])
        self.chips = [attributes for _tag, attributes in self.tags if "chip" in attributes.get("class", "").split()]
        self.boxes = re.findall(r'class="box [^>]*><p><small>(.*?)</small>', self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text.append(text)

    def marked(self, style):
        return {chip["title"] for chip in self.chips if style in chip["class"].split()}

    def device(self, name):
        return next(device for device in self.data["devices"] if device["name"] == name)

    def lines(self, number):
        names = [device["name"] for device in self.data["devices"]]
        return {(*sorted((names[a], names[b])), style) for a, b, style in self.data["problems"][number - 1]["lines"]}


def end(description, port=1, is_known=True):
    name = description.removesuffix(" mlx5_0")
    guid = f"{guid_of(description):#018x}" if is_known else None
    place = {"node_guid": guid, "port": port, "rack": "R7", "unit": "12"}
    return {"device": name, "label": f"port {port}", "is_switch": name == description, **place}


def problem(*cables, **more):
    empty = {"planned": None, "found": None, "planned_speed": None, "speed": None, "errors": {}}
    words = dict.fromkeys(("name", "kind", "cause", "message", "mend", "command"), "words")
    return {
        **words,
        "cables": [empty | each for each in cables],
        "devices": [],
        "route_around": [],
        "waived": False,
    } | more


SHAPES = {
    "nothing": ([], []),
    "one switch": (hosts_on("sw", range(3)), ["leaf", "3 hosts"]),
    "back to back": ([(("a", "hca"), ("b", "hca"))], []),
    "no hosts": ([("a", "b")], ["leaf", "leaf"]),
    "ring": (ring(5), ["leaf", "2 hosts"] * 5),
    "islands": (hosts_on("a", [1]) + hosts_on("b", [2]), ["leaf", "host"] * 2),
    "idle leaf": (hosts_on("a", [1]) + mesh("ab", "xy"), ["2 spines", "leaf", "host", "leaf"]),
    "rails": (rails(), ["core", "4 spines", *["4 leaves", "6 hosts"] * 3]),
}


@pytest.mark.parametrize(("pairs", "boxes"), SHAPES.values(), ids=SHAPES)
def test_each_device_is_drawn_once_in_its_tier(pairs, boxes):
    page = Page(cabled(pairs))
    names = {each[0] if isinstance(each, tuple) else each for pair in pairs for each in pair}
    assert sorted(chip["title"] for chip in page.chips) == sorted(names)
    assert page.boxes == boxes


def test_many_leaves_share_boxes():
    page = Page(fat_tree(2000))
    assert len(page.boxes) < 100
    assert len(page.chips) == len(fat_tree(2000).nodes)


@pytest.mark.parametrize(
    ("dump", "switches", "first_boxes"),
    [
        ("topology/nvidia-selene-compute.txt", 666, ["140 cores", "80 spines", "8 leaves", "20 hosts"]),
        ("cabling/ibnetdiscover-director-putty.txt", 164, ["4 spines", "4 leaves"]),
    ],
)
def test_real_fabrics_take_few_boxes(dump, switches, first_boxes):
    if not (SHARED / "corpus" / dump).exists():
        pytest.skip("the shared corpus is absent")
    page = Page(load_topology(SHARED / "corpus" / dump))
    assert len(page.marked("switch")) == switches
    assert len({chip["id"] for chip in page.chips}) == len(page.chips) == len(page.data["devices"])
    assert page.boxes[: len(first_boxes)] == first_boxes
    assert len(page.boxes) < 100
    assert len(page.html) < 2_000_000


def test_problems_mark_their_devices_ports_and_lines():
    topology = cabled([*hosts_on("a", [1]), *hosts_on("b", [2]), *hosts_on("c", [3]), *mesh("abc", ["spine"])])
    page = Page(
        topology,
        problem({"end": end("gpu01 mlx5_0"), "planned": end("b", 9), "found": end("a")}),
        problem({"end": end("c", 2), "planned": end("spine", 3)}, devices=[end("c")["node_guid"]]),
        problem({"end": end("gpu02 mlx5_0"), "planned": end("b"), "found": end("b")}, waived=True),
        problem({"end": end("gpu09 mlx5_0", is_known=False), "planned": end("a", 5)}),
    )
    assert (page.marked("bad"), page.marked("waived")) == ({"gpu01", "a", "b", "c", "gpu09"}, {"gpu02"})
    assert page.lines(1) == {("b", "gpu01", "absent"), ("a", "gpu01", "wrong")}
    assert page.lines(3) == {("b", "gpu02", "poor")}
    assert page.device("spine")["problems"] == [2]
    assert [port[4:] for port in page.device("spine")["ports"]] == [[False, []], [False, []], [True, [2]]]
    assert page.device("gpu09")["about"] == "host, rack R7, U12"


def test_a_nameless_adapter_goes_by_the_plans_name():
    topology = cabled(hosts_on("a", [1]))
    topology.names.clear()
    assert Page(topology, problem({"end": end("gpu01 mlx5_0"), "found": end("a")})).marked("bad") == {"gpu01", "a"}


def test_a_partial_reading_does_not_look_clean():
    assert "headline passed" in Page(Topology()).html
    page = Page(Topology(), unread=["sm is unreachable."])
    assert "headline failed" in page.html
    assert "Not read: sm is unreachable." in page.text


def test_names_stay_text_and_nothing_is_loaded():
    def page_with(text):
        at = {**end(text), **dict.fromkeys(("label", "rack", "unit"), text)}
        words = dict.fromkeys(("name", "kind", "message", "mend", "command"), text)
        found = problem({"end": at, "errors": {text: 1}, "speed": text, "planned_speed": "x"}, route_around=[text])
        more = {"headline": text, "source": text, "plan": [text], "notes": [text], "unread": [text]}
        return Page(cabled(hosts_on(text, range(70))), found | words, **more)

    page = page_with(HOSTILE)
    assert [(tag, [*names]) for tag, names in page.tags] == [(tag, [*names]) for tag, names in page_with("a").tags]
    assert page.marked("bad") == {HOSTILE} == {page.device(HOSTILE)["name"]}
    assert not any({"src", "href"} & set(attributes) for _tag, attributes in page.tags)
    script = re.search(r"(?s)<script>(.*)</script>", page.html)[1]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'" in page.html
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|eval\(", script)
