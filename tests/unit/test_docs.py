"""The manual's links lead somewhere, and a test follows each guide."""

import re

from support.guides import GUIDES
from support.modules import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md")]


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings_that_exist():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!\w+://)([^)\s]+)\)", prose_of(page))]
    dead = []
    for page, link in links:
        name, _sign, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            dead.append(f"{page.relative_to(ROOT)}: {link}")
    assert links
    assert dead == []


def test_each_guide_is_followed_by_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests" / "guides").glob("*.py"))
    followed = set(re.findall(r'(?:follow|after)\("([\w-]+\.md)"', tests))
    assert followed == {guide.name for guide in GUIDES.glob("*.md")}
