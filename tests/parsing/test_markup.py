import random

import pytest
from bs4 import BeautifulSoup

from streams.text.markup import plain_text, plain_title, strip_markup


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>One</p><p>Two<br>three</p>", "One Two three"),
        ("un<B>break</B>able, <a href='x'>linked</a>.", "unbreakable, linked."),
        ("a<script>if (a<b) x('</p>')</script> b<STYLE type=x>p{}</STYLE>c<!-- <p>no</p> -->d", "a b cd"),
        ('<img alt="a > b" title="<b>">seen', "seen"),
        ("<p title=it's>it's</p>", "it's"),
        ('cut <a href="https://example.org/lo', "cut"),
        ("1 < 2, x<y, I <3 you", "1 < 2, x<y, I <3 you"),
        ("see <https://example.org> or <desk@example.org>", "see <https://example.org> or <desk@example.org>"),
        ("&lt;b&gt; &amp;amp; &#8217;&#x41;&#146;&nbsp;&nosuch; ?a=1&copy=2", "<b> &amp; ’A’ &nosuch; ?a=1&copy=2"),
        ("&#0;&#xD800;&#99999999;\x01", "\ufffd" * 3),
        ("<![CDATA[<p>left in</p>]]>", "left in"),
    ],
)
def test_html_becomes_text(html, text):
    assert plain_text(html) == text


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Why the <table> tag stays", "Why the <table> tag stays"),
        ("Vec<String> &amp; friends", "Vec<String> & friends"),
        ("A <em>calm</em>\n sea", "A calm sea"),
        ("One<br/>two", "One two"),
    ],
)
def test_a_title_loses_only_what_is_surely_markup(title, text):
    assert plain_title(title) == text


def test_white_space_can_be_kept():
    assert strip_markup("a\n<b>b</b>  c") == "a\nb  c"


def test_the_characters_agree_with_an_html_parser():
    dice = random.Random(2)
    pieces = ["<p>", "</p>", "<b>", "</b>", "<br/>", "<a href=\"x?a=1&amp;b\" title='>'>", "</a>", "<!-- <i> -->"]
    pieces += ["word", " ", "&amp;", "&eacute;", "&#8212;", "é", " < ", '"', "'", "<script>a<b</script>"]
    for _ in range(300):
        html = "".join(dice.choices(pieces, k=12))
        assert "".join(plain_text(html).split()) == "".join(BeautifulSoup(html, "html.parser").get_text().split())
