"""Derive the shipped lists from WordNet 3.0: `python -m streams.text.wordnet.derive /usr/share/wordnet`.

Many forms have several readings: "banks" is a lemma itself, and "singing" could come from "singe". The reading that
WordNet's tagged texts use most wins, and is listed as an exception wherever the rules alone would choose another.
"""

import gzip
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from streams.text.lexicon import ENDINGS, regular_base_form, uninflected

_PARTS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
_PART_OF_SENSE = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_WORD = re.compile(r"[a-z]{2,}")


def derive(wordnet: Path) -> tuple[dict[str, str], dict[str, str]]:
    """The lemmas with their parts of speech, and the exceptions with their base forms."""
    lemmas: dict[str, str] = {}
    irregular: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, part in _PARTS.items():
        for line in (wordnet / f"index.{name}").read_text().splitlines():
            if _WORD.fullmatch(lemma := line.partition(" ")[0]):
                lemmas[lemma] = lemmas.get(lemma, "") + part
        for line in (wordnet / f"{name}.exc").read_text().splitlines():
            form, *bases = line.split()
            irregular[form] += [(base, part) for base in bases]
    uses: Counter[tuple[str, str]] = Counter()
    for line in (wordnet / "cntlist.rev").read_text().splitlines():
        sense, _, count = line.split()
        lemma, _, kind = sense.partition("%")
        uses[lemma, _PART_OF_SENSE[kind[0]]] += int(count)

    inflected = {
        lemma.removesuffix(replacement) + ending
        for lemma in lemmas
        for ending, replacement, _ in ENDINGS
        if lemma.endswith(replacement)
    }
    exceptions = {}
    for form in filter(_WORD.fullmatch, {*lemmas, *irregular, *inflected}):
        readings = [(form, lemmas[form])] if form in lemmas else []
        # WordNet lists a form as its own exception to say that the rules do not apply to it.
        readings += [reading for reading in irregular[form] if reading[0] in lemmas] or uninflected(form, lemmas)
        if readings:
            best, _ = max(readings, key=lambda reading: sum(uses[reading[0], part] for part in reading[1]))
            if best != regular_base_form(form, lemmas):
                exceptions[form] = best
    # "buildings" must end where "building" does.
    for form in filter(_WORD.fullmatch, {*inflected, *exceptions}):
        base = exceptions.get(form) or regular_base_form(form, lemmas)
        if base in exceptions:
            exceptions[form] = _last_base(base, exceptions)
    return lemmas, exceptions


def _last_base(word: str, exceptions: dict[str, str]) -> str:
    passed = set()
    while word in exceptions and word not in passed:
        passed.add(word)
        word = exceptions[word]
    return word


def main() -> None:
    for name, table in zip(("lemmas", "exceptions"), derive(Path(sys.argv[1])), strict=True):
        text = "".join(f"{key} {value}\n" for key, value in sorted(table.items()))
        Path(__file__).with_name(f"{name}.txt.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
