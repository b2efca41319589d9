"""Text to a tree of elements: by libxml2 when it is well-formed, else by the lenient reader.

Callers cut the text at its root element, so no parser ever sees a DTD: there is no entity to fetch or to expand.
"""

import re
from html import escape
from typing import cast
from xml.etree.ElementTree import Element

from lxml import etree

from streams.feeds.parsing.lenient import read_leniently
from streams.feeds.parsing.limits import MAX_NODES, PastLimit

_NODE = re.compile(
    r"""<(?:!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|\?.*?(?:\?>|\Z)|([^/<](?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+))""",
    re.DOTALL,
)
_VOID = frozenset(("br", "hr", "img"))


def read_tree(text: str) -> tuple[Element, bool]:
    """The root of a text that starts with its tag, and whether the text ended before the root did."""
    _check_nodes(text)
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        # lxml's elements have the interface of the standard library's.
        return cast(Element, etree.fromstring(text.encode(), parser)), False
    except etree.XMLSyntaxError:
        return read_leniently(text)


def _check_nodes(text: str) -> None:
    if len(text) < 3 * MAX_NODES or text.count("<") + text.count("=") <= MAX_NODES:
        return
    nodes = 0
    for match in _NODE.finditer(text):
        nodes += 1 + (match[1] or "").count("=")
        if nodes > MAX_NODES:
            raise PastLimit(f"more than {MAX_NODES:,} elements and attributes")


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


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
