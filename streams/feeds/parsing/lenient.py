"""A reader for XML that is not well-formed.

libxml2's own recovery drops text after a bare ampersand and lets one unclosed tag swallow the items after it.
Here an ampersand or "<" that starts nothing is a character, HTML's entities are known, an element that is never
closed holds no other element, and an item that the text ends in is left out.
"""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement

from streams.feeds import budget
from streams.feeds.parsing.fields import MAX_DEPTH, MAX_NODES, PastLimit
from streams.text.markup import decode_entities

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\ufffe\uffff]")
# No alternative reads past the next "<", so a failed attempt is cheap and the whole scan is linear.
_TOKEN = re.compile(
    r"""<(?:(?P<end>/?)(?P<name>[^\W\d][\w:.-]*+)(?P<attributes>(?=[\s/>])(?:=\s*+"[^<"]*+"|=\s*+'[^<']*+'|[^<>])*+)"""
    r"""(?P<closed>>)?|(?P<section>!\[CDATA\[|!--)|[?!][a-zA-Z][^<>]*+>)"""
)
# A quote ends a value only before the next attribute or the tag's end: titles hold unescaped quotes.
_ATTRIBUTE = re.compile(
    r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+"""
    r"""(?:(["'])((?:[^<"']++|<[^<>]*+>|(?!\2\s*+(?:[\w:.-]++\s*+=|\Z)).)*+)\2?|([^\s"']*+))""",
    re.DOTALL,
)
# A tag with raw HTML in a value. The bounds keep many failed attempts from adding up.
_TAG_WITH_MARKUP = re.compile(r"""\s++[\w:.-]++=["'](?:[^<]|<[^<>]*+>)*?["'] ?/?(?=>)""")
_MAX_TAGS_WITH_MARKUP = 2000
_SECTION_ENDS = {"![CDATA[": "]]>", "!--": "-->"}
_ITEMS = frozenset(("item", "entry"))
_STRUCTURE = _ITEMS | {"channel", "feed", "rss", "rdf"}
_VOID = frozenset(("br", "hr", "img", "input", "meta", "wbr", "enclosure"))
_NEVER_NESTED = frozenset(("p", "li", "td", "dd", "dt", "option"))
_XML = "http://www.w3.org/XML/1998/namespace"


def read_leniently(text: str) -> tuple[Element, bool]:
    """The root of a text that starts with its tag, and whether the text ended before the root did."""
    budget.spend(text.count("&"), "broken XML")
    text = _CONTROLS.sub("", text).replace("\r\n", "\n")
    last_ends = {start: text.rfind(end) for start, end in _SECTION_ENDS.items()}
    tree = _Builder()
    position, attempts = 0, _MAX_TAGS_WITH_MARKUP
    while not tree.finished and (token := _TOKEN.search(text, position)):
        if token.start() > position:
            tree.add_text(decode_entities(text[position : token.start()]))
        position = token.end()
        tree.count(1)
        if section := token["section"]:
            if last_ends[section] >= position:
                end = text.index(_SECTION_ENDS[section], position)
                tree.add_text("" if section == "!--" else text[position:end])
                position = end + 3
        elif name := token["name"]:
            attributes = token["attributes"]
            if not token["closed"]:
                attempts -= 1
                whole = attempts > 0 and _TAG_WITH_MARKUP.match(text, token.end("name"), token.end("name") + 8000)
                if not whole:
                    tree.add_text(decode_entities(token[0]))
                    continue
                attributes, position = whole[0], whole.end() + 1
            if token["end"]:
                tree.end(name)
            else:
                tree.start(name, attributes)
    return tree.close()


@dataclass(slots=True)
class _Open:
    name: str
    element: Element
    namespace: str  # the default one inside it


@dataclass
class _Builder:
    finished: bool = False
    _document: Element = field(default_factory=lambda: Element(""))
    _stack: list[_Open] = field(default_factory=list)
    _depths: dict[str, list[int]] = field(default_factory=dict)  # where each name is open
    _prefixes: dict[str, str] = field(default_factory=lambda: {"xml": _XML})
    _text: list[str] = field(default_factory=list)
    _nodes: int = 0

    def count(self, nodes: int) -> None:
        budget.spend(4 * nodes, "broken XML")
        self._nodes += nodes
        if self._nodes > 2 * MAX_NODES:  # end tags count here too
            raise PastLimit(f"more than {MAX_NODES:,} elements and attributes")

    def add_text(self, text: str) -> None:
        self._text.append(text)

    def start(self, written: str, attribute_text: str) -> None:
        self._flush()
        name = written.lower()
        if self._depths.get(name) and (name in _ITEMS or (name in _NEVER_NESTED and self._stack[-1].name == name)):
            self.end(name)
            if self.finished:
                return
        attributes = self._attributes(attribute_text) if "=" in attribute_text else {}
        parent = self._stack[-1] if self._stack else _Open("", self._document, "")
        namespace = attributes.pop("xmlns", parent.namespace)
        element = SubElement(parent.element, self._qualified(written, namespace), attributes)
        if name in _VOID or attribute_text.endswith("/"):
            self.finished = not self._stack
            return
        if len(self._stack) >= MAX_DEPTH:
            raise PastLimit(f"nested more than {MAX_DEPTH} deep")
        self._depths.setdefault(name, []).append(len(self._stack))
        self._stack.append(_Open(name, element, namespace))

    def end(self, written: str) -> None:
        name = written.lower()
        if depths := self._depths.get(name):
            self._flush()
            self._unwind(depths[-1] + 1, in_text=name.rpartition(":")[2] not in _STRUCTURE)
            self._pop()
            self.finished = not self._stack

    def close(self) -> tuple[Element, bool]:
        """What is still open was cut off, unless only the root's end tag is missing."""
        cut_off = not self.finished and not (len(self._stack) == 1 and self._last_closed_channel())
        for depth, opened in enumerate(self._stack):
            name = opened.name.rpartition(":")[2]
            if depth and name in _ITEMS:
                self._stack[depth - 1].element.remove(opened.element)
                del self._stack[depth:]
                break
            if not depth and name in _ITEMS:
                opened.element.clear()
        self._unwind(1, in_text=False)
        return (self._document[0] if len(self._document) else self._document), cut_off

    def _last_closed_channel(self) -> bool:
        root = self._stack[0]
        return root.name == "rss" and len(root.element) > 0 and root.element[-1].tag.endswith("channel")

    def _unwind(self, depth: int, *, in_text: bool) -> None:
        """Give the children of elements that were never closed to their parents."""
        while len(self._stack) > depth:
            opened = self._pop()
            element = opened.element
            if opened.name.rpartition(":")[2] not in _STRUCTURE:
                self.count(len(element) // 16)
                self._stack[-1].element.extend(element)
                del element[:]
                if in_text:
                    element.text, element.tail = None, element.text

    def _pop(self) -> _Open:
        opened = self._stack.pop()
        self._depths[opened.name].pop()
        return opened

    def _flush(self) -> None:
        if self._text and self._stack:
            parent = self._stack[-1].element
            if len(parent):
                parent[-1].tail = (parent[-1].tail or "") + "".join(self._text)
            else:
                parent.text = "".join(self._text)
        self._text.clear()

    def _attributes(self, text: str) -> dict[str, str]:
        self.count(text.count("="))
        found = {
            name: decode_entities(quoted or bare)
            for name, _, quoted, bare in _ATTRIBUTE.findall(text.removesuffix("/"))
        }
        self._prefixes.update({name[6:]: value for name, value in found.items() if name.startswith("xmlns:")})
        return {self._qualified(name, ""): value for name, value in found.items() if not name.startswith("xmlns:")}

    def _qualified(self, name: str, namespace: str) -> str:
        """lxml's spelling of a name. A prefix that nobody declared stands for its own namespace."""
        prefix, _, local = name.rpartition(":")
        if prefix:
            namespace = self._prefixes.get(prefix, prefix)
        return f"{{{namespace[:200]}}}{local}" if namespace else local
