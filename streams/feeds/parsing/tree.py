"""Text to a tree of elements: by libxml2 when it is well-formed, else by the lenient reader.

Callers cut the text at its root element, so no parser ever sees a DTD: there is no entity to fetch or to expand.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from html import escape
from typing import cast
from xml.etree.ElementTree import Element

from lxml import etree

from streams.feeds.parsing.fields import MAX_NODES, PastLimit
from streams.feeds.parsing.layout import local_name
from streams.feeds.parsing.lenient import read_leniently

_NODE = re.compile(
    rb"""<(?:!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|\?.*?(?:\?>|\Z)|([^/<](?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+))""",
    re.DOTALL,
)
# lxml copies a namespace into the tag of every element in it; the lenient reader shortens a long one.
_LONG_NAMESPACE = re.compile(rb"""xmlns(?:[^=<>]{200}|[^=<>]*+=(?:\s{200}|\s*+(?:"[^"]{200}|'[^']{200})))""")
# lxml takes quadratic time to list an element's attributes; the lenient reader's elements do not.
_MANY_ATTRIBUTES = etree.XPath("boolean(/descendant::*/@*[257])")
_MAX_KEPT_NAMES = 20_000
_VOID = frozenset(("br", "hr", "img"))


def read_tree(utf8: bytes) -> tuple[Element, bool]:
    """The root of a text that starts with its tag, and whether the text ended before the root did."""
    _check_nodes(utf8)
    if etree.memory_debugger.dict_size() < _MAX_KEPT_NAMES:
        root = _read_strictly(utf8)
    else:
        # lxml keeps every name it has read until its thread ends, and a poller's thread never does.
        with ThreadPoolExecutor(1) as thread:
            root = thread.submit(_read_strictly, utf8).result()
    return read_leniently(utf8.decode()) if root is None else (root, False)


def _read_strictly(utf8: bytes) -> Element | None:
    """None if the text is not well-formed, or would be costly in lxml."""
    if _LONG_NAMESPACE.search(utf8, 0, utf8.rfind(b"xmlns") + 1000):
        return None
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        root = etree.fromstring(utf8, parser)
    except etree.XMLSyntaxError:
        return None
    # lxml's elements have the interface of the standard library's.
    return None if _MANY_ATTRIBUTES(root) else cast(Element, root)


def _check_nodes(utf8: bytes) -> None:
    if len(utf8) < 3 * MAX_NODES or utf8.count(b"<") + utf8.count(b"=") <= MAX_NODES:
        return
    nodes = 0
    for match in _NODE.finditer(utf8):
        nodes += 1 + (match[1] or b"").count(b"=")
        if nodes > MAX_NODES:
            raise PastLimit(f"more than {MAX_NODES:,} elements and attributes")


def inner_markup(element: Element, *, escaped: bool) -> str:
    """An element's content as HTML. `escaped` says that its text nodes are HTML already, as they are in RSS."""
    parts: list[str] = []

    def write(parent: Element) -> None:
        parts.append(text(parent.text))
        for child in parent:
            name = local_name(child.tag)
            attributes = "".join(f' {local_name(key)}="{escape(value)}"' for key, value in child.items())
            parts.append(f"<{name}{attributes}>")
            if child.text is not None or len(child) or name in ("script", "style"):
                write(child)
                parts.append("" if name in _VOID else f"</{name}>")
            parts.append(text(child.tail))

    def text(node: str | None) -> str:
        return (node or "") if escaped else escape(node or "", quote=False)

    write(element)
    return "".join(parts)
