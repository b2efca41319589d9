import pytest

from streams.feeds.parsing import parse
from streams.feeds.parsing.encoding import decode
from tests.support.documents import only_item, rss

RUSSIAN = "Паром снова ходит по расписанию, а библиотека теперь открыта и по воскресеньям"
JAPANESE = "フェリーの時刻表が変わります。図書館は日曜日も開いていますので、ご利用ください"
POLISH = "Prom znów pływa według rozkładu, a biblioteka będzie otwarta także w niedzielę, ogłosiła rada"


def title(text, codec, declared="", **options):
    declaration = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    return parse((declaration + rss(f"<title>{text}</title>")).encode(codec), **options).items[0].title


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-8"])
def test_unicode_is_known_by_its_bytes_whatever_the_label(codec):
    assert title(RUSSIAN, codec, "iso-8859-1", content_type="text/xml; charset=koi8-r") == RUSSIAN


@pytest.mark.parametrize(
    ("text", "codec", "declared"),
    [
        ("“quiet” €40", "cp1252", "ISO-8859-1"),
        ("①フェリー", "cp932", "Shift_JIS"),
        ("渡輪時刻表", "gbk", "gb2312"),
        (JAPANESE, "iso2022_jp", "ISO-2022-JP"),
        (RUSSIAN, "koi8-r", "KOI8-R"),
        ("café", "cp1252", "zlib"),
        ("café", "cp1252", "no-such-thing"),
    ],
)
def test_a_declaration_is_read_as_publishers_mean_it(text, codec, declared):
    assert title(text, codec, declared) == text


def test_the_servers_charset_counts_unless_it_is_only_the_default():
    assert title("Паром", "koi8-r", "windows-1251", content_type="text/xml; charset=KOI8-R") == "Паром"
    assert title("Паром", "cp1251", "windows-1251", content_type="text/xml; charset=iso-8859-1") == "Паром"


@pytest.mark.parametrize(("text", "codec"), [(RUSSIAN, "cp1251"), (JAPANESE, "cp932"), (POLISH, "cp1250")])
def test_an_unlabelled_legacy_encoding_is_guessed(text, codec):
    assert title(text, codec) == text


def test_stray_bytes_in_utf8_cost_only_themselves():
    assert decode("Grüße, Fähre, ".encode() + b"it\x92s sch\xc3.\0") == "Grüße, Fähre, it’s sch\ufffd."


def test_text_that_was_encoded_twice_is_mended_and_look_alikes_are_not():
    assert only_item(rss("<title>CafÃ© â€“ itâ€™s open</title>")).title == "Café – it’s open"
    assert only_item(rss("<title>SÃO PAULO, «IRMÃ» é</title>")).title == "SÃO PAULO, «IRMÃ» é"
