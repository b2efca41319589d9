import json

import pytest

from streams.feeds.parsing import NotAFeed, parse
from streams.records import Item
from streams.text.markup import plain_text
from tests.support.documents import atom, only_item, rss

TEN_OCLOCK = 1709632800
LINK = "<link>https://example.org/1</link>"


def json_feed(*items, **head):
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", **head, "items": items})


def test_an_rss_item_in_full():
    item = (
        f"<title>Ferry</title>{LINK}<guid isPermaLink='false'>n-1</guid><pubDate>5 Mar 2024 10:00 GMT</pubDate>"
        "<description>&lt;a href='/map'&gt;Map&lt;/a&gt;</description><author>desk@example.org (Harbour Desk)</author>"
        "<category>Boats</category><category>Town</category><category>Boats</category>"
    )
    assert only_item(rss(item, head="<language>en-gb</language>"), url="https://example.org/feed") == Item(
        guid="n-1",
        title="Ferry",
        description='<a href="https://example.org/map">Map</a>',
        link="https://example.org/1",
        published=TEN_OCLOCK,
        author="Harbour Desk",
        categories=("Boats", "Town"),
        language="en-gb",
    )


def test_atom_0_3():
    item = only_item(
        '<feed version="0.3" xmlns="http://purl.org/atom/ns#" xml:lang="de"><author><name>Desk</name></author><entry>'
        '<title mode="escaped" type="text/html">A &lt;b&gt;boat&lt;/b&gt;</title><modified>2024-04-01</modified>'
        '<issued>2024-03-05T10:00:00Z</issued><content mode="base64" type="text/html">PHA+SGk8L3A+</content>'
        "</entry></feed>"
    )
    assert item == Item(title="A boat", description="<p>Hi</p>", published=TEN_OCLOCK, author="Desk", language="de")


@pytest.mark.parametrize(
    ("entry", "author"),
    [
        ("<source><author><name>Origin</name></author></source><author><name>Own</name></author>", "Own"),
        ("<source><title>Elsewhere</title><author><name>Origin</name></author></source>", "Origin"),
        ("<source><title>Elsewhere</title></source>", "Planet"),
    ],
)
def test_an_atom_author_is_the_entrys_then_its_sources_then_the_feeds(entry, author):
    assert only_item(atom(f"<title>Ferry</title>{entry}", head="<author><name>Planet</name></author>")).author == author


def test_an_atom_relation_may_be_spelled_in_full():
    link = '<link rel="http://www.iana.org/assignments/relation/alternate" href="https://example.org/1"/>'
    assert only_item(atom(link)).link == "https://example.org/1"


def test_a_podcast_episode():
    item = only_item(
        rss(
            "<itunes:title>One</itunes:title><itunes:summary>Tides</itunes:summary><itunes:author>Desk</itunes:author>"
            '<enclosure url="https://example.org/1.mp3"/><guid>https://example.org/1</guid>'
        )
    )
    assert (item.title, item.description, item.author, item.link) == ("One", "Tides", "Desk", "https://example.org/1")


def test_a_json_feed_item_with_values_of_the_wrong_type():
    entry = {"id": 7, "title": "a\0\ud800b", "content_text": "1 < 2", "url": "/1", "tags": "x", "summary": [], "_e": 1}
    item = only_item(json_feed(entry, None, home_page_url="https://example.org", language="nl"))
    assert item == Item(
        guid="7",
        title="ab",
        description="1 &lt; 2",
        link="https://example.org/1",
        categories=("x",),
        language="nl",
        extended=True,
    )


def test_the_summary_comes_before_the_content_unless_it_is_blank():
    content = f"{LINK}<content:encoded>Long</content:encoded>"
    assert only_item(rss(f"{content}<description>Short</description>")).description == "Short"
    assert only_item(rss(f"{content}<description> </description>")).description == "Long"


def test_plain_text_is_escaped_so_that_a_description_is_always_html():
    assert only_item(atom('<summary type="text">&lt;b&gt; &amp;amp;</summary>')).description == "&lt;b&gt; &amp;amp;"


@pytest.mark.parametrize(
    ("feed", "extended", "mixed"),
    [
        (rss(f"{LINK}<comments>x</comments>"), False, False),
        (rss(f"{LINK}<dc:creator>x</dc:creator>"), True, False),
        (rss(f"{LINK}<atom:updated>2024-03-05</atom:updated>"), False, True),
        (atom("<id>x</id><rights>y</rights>"), False, False),
        (atom("<id>x</id><pubDate>5 Mar 2024</pubDate>"), False, True),
    ],
)
def test_extensions_and_mixed_formats_are_noted(feed, extended, mixed):
    assert (only_item(feed).extended, only_item(feed).mixed) == (extended, mixed)


@pytest.mark.parametrize(
    ("head", "seconds"),
    [
        ("<ttl>90</ttl>", 5400),
        ("<sy:updatePeriod> daily </sy:updatePeriod><sy:updateFrequency>4</sy:updateFrequency>", 21600),
        ("<ttl>-5</ttl>", None),
    ],
)
def test_the_publishers_period(head, seconds):
    assert parse(rss(head=head).encode()).ttl == seconds


def test_links_do_not_inherit_the_secrets_of_the_feeds_address():
    item = only_item(rss("<link>#one</link>"), url="https://me:secret@example.org/feed?token=secret")
    assert item.link == "https://example.org/feed#one"


def test_a_script_is_no_link():
    assert only_item(rss("<link>Java\nScript:alert(1)</link>")).link == ""


def test_the_feeds_language_settles_a_numeric_date():
    item = f"{LINK}<pubDate>05/03/2024 10:00</pubDate>"
    assert only_item(rss(item, head="<language>fr</language>")).published == TEN_OCLOCK
    assert only_item(rss(item)).published is None


@pytest.mark.parametrize(
    "damaged",
    [
        "<item><title>A\x0b < B\x01</title><description>x</description></item>",
        "<item><title>A < B</title><description>x</description>",
        "<item><title>A < B</TITLE><link>https://example.org/<description>x</description></item>",
        "<item><title>A < B</title></p><enclosure url=a.mp3><description><p>x<br></description></item>",
        "<item><title>A < B</title><description><![CDATA[x</description></item>",
    ],
)
def test_a_damaged_item_is_read_and_spares_the_next(damaged):
    document = parse(f"<rss><channel>{damaged}<item><title>C</title></item></channel></rss><script>junk".encode())
    assert [(item.title, plain_text(item.description)) for item in document.items] == [("A < B", "x"), ("C", "")]
    assert not document.cut_off


def test_items_in_a_comment_or_in_cdata_are_not_items():
    hidden = f"<item><title>Hidden</title>{LINK}</item>"
    head = f"<!-- {hidden} --><description><![CDATA[{hidden}]]></description>"
    assert only_item(rss(f"<title>Seen</title>{LINK}", head=head)).title == "Seen"


@pytest.mark.parametrize(
    "text",
    [
        rss(*[f"<title>{n}</title>{LINK}<description><![CDATA[<p>é</p>]]></description>" for n in range(3)]),
        atom(*[f"<title>{n}</title><link href='https://example.org/{n}'/>" for n in range(3)]),
        json_feed(*[{"id": n, "title": f"{n}}}", "authors": [{"name": "é"}]} for n in range(3)]),
    ],
)
def test_a_download_cut_anywhere_gives_whole_items_or_an_error(text):
    body = text.encode()
    whole, counts = parse(body).items, set()
    for length in range(len(body)):
        try:
            document = parse(body[:length])
        except NotAFeed:
            continue
        assert document.items == whole[: len(document.items)]
        assert document.cut_off or document.items == whole
        counts.add(len(document.items))
    assert counts == {1, 2, 3}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"Too many requests",
        b"\x89PNG\r\n\x1a\n\0\0",
        b"<html><body><script>x = '<feed>'</script><rss></rss></body></html>",
        b'<?xml version="1.0"?><urlset><url><loc>https://example.org/</loc></url></urlset>',
        b"<opml><body/></opml>",
        b"<rss/>",
        b"<error><entry><code>5</code></entry></error>",
        b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Person/></rdf:RDF>',
        b'{"error": "<rss><channel/></rss>"}',
        b'{"items": [{"sku": 1}]}',
    ],
)
def test_what_is_not_a_feed_is_an_error(body):
    with pytest.raises(NotAFeed):
        parse(body)
