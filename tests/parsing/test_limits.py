import subprocess
import sys

import pytest
from lxml import etree

from streams.feeds.parsing import PastLimit, parse
from streams.feeds.parsing.tree import read_tree
from tests.support.documents import only_item, rss
from tests.support.needs import ROOT

JSON = '{"version": "https://jsonfeed.org/version/1", "items": [%s]}'


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "private").write_text("private words")
    doctype = f'<!DOCTYPE rss [<!ENTITY file SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    assert only_item(doctype + rss("<title>&file;</title>")).title == "&file;"


def test_entities_are_not_expanded_in_text_or_in_attributes():
    chain = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    item = only_item(f'<!DOCTYPE rss [<!ENTITY e0 "ha">{chain}]>' + rss('<title>&e12;</title><category term="&e2;"/>'))
    assert (item.title, item.categories) == ("&e12;", ("&e2;",))


def test_the_size_limit_is_exact():
    body = rss().encode()
    assert parse(body, max_bytes=len(body)).title == "Harbour Notes"
    with pytest.raises(PastLimit, match="bytes"):
        parse(body, max_bytes=len(body) - 1)


@pytest.mark.parametrize("item", ["", "<link>x</link>"])
def test_the_item_limit_is_exact(item, monkeypatch):
    monkeypatch.setattr("streams.feeds.parsing.fields.MAX_ITEMS", 5)
    assert len(parse(rss(*[item] * 5).encode()).items) == 5
    with pytest.raises(PastLimit, match="items"):
        parse(rss(*[item] * 6).encode())


@pytest.mark.parametrize("text", [rss("<title>" + "<b>" * 300 + "</b>" * 300 + "</title>"), JSON % ("[" * 5000)])
def test_deep_nesting_is_refused(text):
    with pytest.raises(PastLimit, match="nested"):
        parse(text.encode())


def test_nesting_within_the_limit_is_read():
    assert only_item(rss("<title>" + "<b>" * 250 + "deep" + "</b>" * 250 + "</title>")).title == "deep"


SLOW_STEPS = [
    (rss(*["<pubDate>5 mars 2024 16h30</pubDate>"] * 100), "dates in no standard form"),
    (JSON % ",".join(['{"date_published": "5 mars 2024 16h30"}'] * 100), "dates in no standard form"),
    (rss(*["<link>page</link>"] * 600), "relative links"),
    (rss(*["<title>Fish & chips</title>"] * 700), "broken XML"),
    (rss("<title>%s</title>" % ("&eacute;" * 11_000)), "broken XML"),
]


@pytest.mark.parametrize(("text", "cause"), SLOW_STEPS, ids=[cause for _, cause in SLOW_STEPS])
def test_a_document_of_slow_steps_is_refused_with_the_cause(text, cause, monkeypatch):
    assert parse(text.encode()).items
    monkeypatch.setattr("streams.feeds.budget.MAX_COST", 10_000)
    with pytest.raises(PastLimit, match=cause):
        parse(text.encode())
    assert only_item(rss("<title>Fish & chips</title>")).title == "Fish & chips"  # the next has its own budget


def test_a_long_document_encoded_twice_is_read_whole_and_repaired_from_the_top(monkeypatch):
    monkeypatch.setattr("streams.feeds.budget.MAX_COST", 10_000)
    titles = ["<title>CafÃ© on the quay</title>"] * 300
    items = parse(rss(*titles, "<pubDate>5 mars 2024 16h30</pubDate>").encode()).items
    assert (items[0].title, items[299].title) == ("Café on the quay", "CafÃ© on the quay")
    assert items[300].published == 1_709_656_200


def test_an_ordinary_item_takes_no_slow_step(monkeypatch):
    monkeypatch.setattr("streams.feeds.budget.MAX_COST", 0)
    item = "<title>Café &amp; quay</title><link>https://a.example/</link><pubDate>5 Mar 2024 16:30:00 GMT</pubDate>"
    assert only_item(rss(item)).published == 1_709_656_200


def test_an_element_with_very_many_attributes_is_read_but_not_by_lxml():
    attributes = " ".join(f'a{number}=""' for number in range(300))
    text = rss(f'<enclosure {attributes} url="https://a.example/1.mp3"/>')
    assert only_item(text).enclosures[0].url == "https://a.example/1.mp3"
    assert not isinstance(read_tree(text.encode())[0], etree._Element)
    assert isinstance(read_tree(rss("<enclosure/>").encode())[0], etree._Element)


def test_endless_new_element_names_are_not_kept():
    def names_kept_after(documents):
        for number in range(documents):
            item = "<title>Seen</title>" + "".join(f"<n{number}_{index}/>" for index in range(10_000))
            assert only_item(rss(item)).title == "Seen"
        return etree.memory_debugger.dict_size()

    assert names_kept_after(3) == names_kept_after(5)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux resource limits")
def test_hostile_documents_fit_under_a_cap_on_memory_and_time():
    """At this size a quadratic step takes minutes, and the kernel ends the process."""
    program = (
        "import resource; from tests.support.costly_documents import SHAPES, outcome;"
        "resource.setrlimit(resource.RLIMIT_AS, (400 << 20,) * 2); resource.setrlimit(resource.RLIMIT_CPU, (40, 40));"
        "print(len([outcome(make(200_000)) for make in SHAPES.values()]) == len(SHAPES))"
    )
    result = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "True\n"), result.stderr
