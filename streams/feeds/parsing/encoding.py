"""Bytes to text. Labels are often wrong, so the bytes themselves are believed first."""

import codecs
import re

_SAMPLE = 1 << 16
_MOST_MENDED = 100_000  # runs of stray bytes; any more are replaced, which costs far less
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_EBCDIC_DECLARATION = "<?xm".encode("cp037")
_OTHER_STARTS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, _EBCDIC_DECLARATION)
_DECLARED = re.compile(rb"""<\?xml[^<>]{0,100}?encoding\s*=\s*["']?\s*([\w.:-]{1,40})""", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
# Python also has codecs that are no character sets (zlib, punycode, unicode_escape), which a label must not reach.
_LEGACY = re.compile(r"cp\d+|iso8859|iso2022|koi8|mac-|euc_|gb|big5|shift_jis|johab|hz|tis-|ascii|ptcp|kz")
_ALIASES = {"sjis": "cp932", "windows-31j": "cp932", "mac-roman": "macroman", "iso-8859-8-i": "iso8859-8"}
# Publishers name the standard and use their vendor's additions to it.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_GUESSES = [
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8_r", "cp866"),
    *("iso8859_2", "iso8859_5", "iso8859_7", "gb18030", "cp950", "cp932", "euc_jp", "cp949"),
]
_HIGH_BYTES = bytes(range(128, 256))
_HIGH_RUN = re.compile(rb"[\x80-\xff]{3,}")
_WORDS = re.compile(rb"[^<>\n]+")
_STRAY = re.compile("[\udc80-\udcff]+")
# Where most of the text is UTF-8, these begin a character that was cut; other stray bytes are pasted Windows-1252.
_CUT_CHARACTER = re.compile(rb"[\xc2\xc3\xd0\xd1\xe2]|[\xe0-\xf4][\x80-\xbf]{1,2}")
_AS_LATIN_1 = {ord(sign): byte for byte in range(128, 160) if (sign := bytes([byte]).decode("cp1252", "ignore"))}
_DOUBLED = re.compile(f"[ÂÃÄÅÐâ][\x80-\xbf{''.join(map(chr, _AS_LATIN_1))}]")


def decode(body: bytes, content_type: str = "") -> str:
    """The text, with no byte order mark, NUL or lone surrogate. Never fails: a bad byte costs one character."""
    codec = "utf-8-sig" if may_be_utf8(body) else detect_encoding(body, content_type)
    try:
        text = body.decode(codec)
    except UnicodeDecodeError:
        codec = detect_encoding(body, content_type)
        text = _mend_utf8(body) if codec == "utf-8-sig" else body.decode(codec, "replace")
    return text.replace("\0", "").lstrip("\ufeff")


def may_be_utf8(body: bytes) -> bool:
    """False for the encodings that could pass for valid UTF-8, and for NULs. It does not validate."""
    return b"\0" not in body and b"\x1b" not in body and not body.startswith(_OTHER_STARTS)


def undo_double_encoding(text: str) -> str:
    """Mend "cafÃ©": UTF-8 that the publisher's own software read as Windows-1252 and encoded again."""
    if not (
        "Ã" in text or "Â" in text or "â" in text or "Ð" in text or "Å" in text or "Ä" in text
    ) or not _DOUBLED.search(text):
        return text
    try:
        return text.translate(_AS_LATIN_1).encode("latin-1").decode()
    except UnicodeError:
        return text


def detect_encoding(body: bytes, content_type: str = "") -> str:
    """The name of a codec that also drops the byte order mark. The first part of a large file is enough."""
    if wide := _wide_encoding(body):
        return wide
    labels = _legacy_labels(body, content_type)
    if body.isascii():
        return next((label for label in labels if label.startswith("iso2022")), "utf-8-sig")
    readable = body.decode("utf-8", "ignore")
    good = len(readable) - len(readable.encode("ascii", "ignore"))
    bad = len(body) - len(readable.encode())
    # Chinese, Japanese and Korean encodings are valid UTF-8 here and there by chance, but not this often.
    if good >= (3 * bad if labels else max(bad - 1, 1)):
        return "utf-8-sig"
    for label in labels:
        if body.decode(label, "replace").count("\ufffd") * 20 <= bad:
            return label
    return _guess(body)


def _wide_encoding(body: bytes) -> str | None:
    for mark, codec in _MARKS:
        if body.startswith(mark):
            return codec
    if body.startswith(_EBCDIC_DECLARATION):
        return "cp037"
    # Without a mark, the NULs of the first two characters give the width and the order.
    shape = bytes(map(bool, body[:8]))
    shapes = {b"\1\0\0\0\1\0\0\0": "utf-32-le", b"\0\0\0\1\0\0\0\1": "utf-32-be"}
    return shapes.get(shape) or {b"\1\0\1\0": "utf-16-le", b"\0\1\0\1": "utf-16-be"}.get(shape[:4])


def _legacy_labels(body: bytes, content_type: str) -> list[str]:
    """The encodings other than Unicode that the server and the document name, the likelier first."""
    served, declared = _CHARSET.search(content_type), _DECLARED.search(body, 0, 4096)
    labels = [_codec(served[1]) if served else None, _codec(declared[1].decode()) if declared else None]
    # Servers say Latin-1 when nobody has told them anything.
    return sorted(filter(None, labels), key=lambda label: label == "cp1252")


def _codec(label: str) -> str | None:
    label = label.lower().removeprefix("x-")
    label = _ALIASES.get(label) or re.sub(r"^win(?:dows)?[-_]?(?=\d)", "cp", label)
    try:
        name = codecs.lookup(label).name
    except LookupError:
        return None
    return _SUPERSETS.get(name, name) if _LEGACY.match(name) else None


def _guess(body: bytes) -> str:
    """Statistics need a fair amount of text; a few accents among plain letters are Western."""
    first = re.search(rb"[\x80-\xff]", body)
    start = max(first.start() - 100, 0) if first else 0
    sample = b"\n".join(run for run in _WORDS.findall(body, start, start + _SAMPLE) if not run.isascii())
    high = len(sample) - len(sample.translate(None, _HIGH_BYTES))
    if sum(map(len, _HIGH_RUN.findall(sample))) * 3 < high:
        return _latin_encoding(sample)

    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_GUESSES, preemptive_behaviour=False).best()
    return best.encoding if best else "cp1252"


def _latin_encoding(sample: bytes) -> str:
    """Read as Western, Central European letters would be signs such as ³ and ± in the middle of words."""
    signs = re.findall(rb"(?<=[a-z])[\x9d\x9f\xb1\xb3\xb6\xb9\xbe\xbf](?=[a-z])", sample)
    if len(signs) < 2:
        return "cp1252"
    return "iso8859_2" if {b"\xb1", b"\xb6", b"\xbe"} & set(signs) else "cp1250"


def _mend_utf8(body: bytes) -> str:
    def mend(match: re.Match[str]) -> str:
        stray = match[0].encode("utf-8", "surrogateescape")
        return "\ufffd" if _CUT_CHARACTER.fullmatch(stray) else stray.decode("cp1252", "replace")

    text = _STRAY.sub(mend, body.decode("utf-8-sig", "surrogateescape"), _MOST_MENDED)
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
