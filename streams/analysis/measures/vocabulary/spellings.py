"""How people write the terms that a report may show: Letby for "letbi", and market rather than a headline's Market."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Set
from itertools import chain, compress, repeat

import numpy as np
from numpy.typing import NDArray

from sketches.hashes import Hashes, find
from streams.analysis.item_batch import ItemBatch
from streams.analysis.measures.vocabulary.terms import Terms
from streams.arrays import run_starts

# For each term or pair, and each written form: all its uses, and those whose case was the writer's choice.
SavedSpellings = dict[str, dict[str, tuple[int, int]]]
_Uses = tuple[str, str, int, int]  # the same four, as a row

_FORMS = 8  # kept for each term
_PAIR_FORMS = 3
_TITLE_CASE = 0.8  # the share of a text's terms that have capitals, from which its capitals mean nothing
_COMMON = 0.25  # of the commonest form's uses, from which a plainer form is shown in its place
_ORDINARY_USES = 10  # fewer in lower case may be slips


def written_forms(step: ItemBatch) -> NDArray[np.int64]:
    """For each occurrence, twice the index of its spelling, plus one if its case was the writer's choice.

    A capital was not, at the start of a title or description, or anywhere in one that is in title case or capitals.
    """
    titles = step.items["title_terms"]
    lengths = np.column_stack([titles, step.items["terms"] - titles]).ravel()
    ends = np.cumsum(lengths)
    has_capital = np.fromiter((form != form.lower() for form in step.spellings), np.bool_).take(step.spelled)
    capitals = np.diff(np.searchsorted(np.flatnonzero(has_capital), ends), prepend=0)
    chosen = np.repeat(capitals < _TITLE_CASE * lengths, lengths)
    chosen[(ends - lengths)[lengths > 0]] = False
    forms: NDArray[np.int64] = step.spelled.astype(np.int64) * 2 + (chosen | ~has_capital)
    return forms


class Spellings:
    def __init__(self, saved: SavedSpellings | None = None) -> None:
        self._uses = saved or {}

    def add(self, terms: Terms, wanted: Set[str], pairs: Collection[Sequence[str]] = ()) -> None:
        """Count the forms of the wanted terms and of these pairs, and forget all others.

        A term only comes to be wanted in a step where it occurs, so none is ever without a spelling.
        """
        phrases, members = list(map(_pair_key, pairs)), list(chain.from_iterable(pairs))
        wanted = {*wanted, *members}
        for key in self._uses.keys() - wanted.union(phrases):
            del self._uses[key]
        found = list(compress(range(len(terms.names)), map(wanted.__contains__, terms.names)))
        place_of = dict(zip(terms.names[found].tolist(), found, strict=True))
        places = np.fromiter(map(place_of.get, members, repeat(-1)), np.intp).reshape(-1, 2)
        self._count(_term_forms(terms, _among(terms, np.array(found, np.intp))), _FORMS)
        self._count(_pair_forms(terms, places, phrases), _PAIR_FORMS)

    def add_all(self, terms: Terms) -> None:
        """Count every form of every term, with no bound on memory."""
        self._count(_term_forms(terms, np.ones(len(terms.occurrences), bool)), math.inf)

    def usual(self, term: str, otherwise: str = "") -> str:
        """The commonest inflection, or the base form if that is common too, in the case that writers choose most."""
        if not (forms := self._uses.get(term)):
            return otherwise or term
        inflections: Counter[str] = Counter()
        for form, (uses, _) in sorted(forms.items()):
            inflections[form.casefold()] += uses
        [(word, most)] = inflections.most_common(1)
        if inflections[term] >= _COMMON * most:
            word = term
        cases = (form for form in forms if form.casefold() == word)
        usual = max(cases, key=lambda form: (forms[form][1], form.islower(), forms[form][0], form))
        # An ordinary word stays one while a name that holds it, such as World Cup, is in the news.
        _, in_lower_case = forms.get(usual.lower(), (0, 0))
        is_ordinary = usual.istitle() and in_lower_case >= max(_COMMON * forms[usual][1], _ORDINARY_USES)
        return usual.lower() if is_ordinary else usual

    def usual_pair(self, pair: Sequence[str], items: float) -> list[str]:
        """In the order and forms that they have side by side, if they often are: New York, and not York + new."""
        forms = self._uses.get(_pair_key(pair), {})
        if forms and sum(uses for uses, _ in forms.values()) >= _COMMON * items:
            return max(forms, key=lambda form: (*forms[form][::-1], form)).split(" ")
        return list(map(self.usual, pair))

    def save(self) -> SavedSpellings:
        return {term: dict(sorted(forms.items())) for term, forms in sorted(self._uses.items())}

    def _count(self, rows: Iterable[_Uses], most: float) -> None:
        """Add the uses, and keep so many forms of each key."""
        crowded = set()
        for key, form, uses, chosen in rows:
            if (known := self._uses.get(key)) and (before := known.get(form)):
                known[form] = before[0] + uses, before[1] + chosen
            elif form.strip():  # items stored by release 1 have none
                known = self._uses.setdefault(key, {})
                known[form] = uses, chosen
                if len(known) > most:
                    crowded.add(key)
        for key in crowded:
            self._uses[key] = dict(sorted(self._uses[key].items(), key=lambda row: (-row[1][0], row[0]))[: int(most)])


def _pair_key(pair: Sequence[str]) -> str:
    first, second = pair
    return f"{first} {second}" if first < second else f"{second} {first}"


def _among(terms: Terms, places: NDArray[np.intp]) -> NDArray[np.bool_]:
    """For each occurrence, whether it is of one of these terms."""
    wanted = np.zeros(len(terms.names), bool)
    wanted[places] = True
    return wanted.take(terms.occurrences)


def _term_forms(terms: Terms, kept: NDArray[np.bool_]) -> Iterable[_Uses]:
    width = max(len(terms.spellings), 1)
    cells = np.sort(terms.occurrences.compress(kept) * 2 * width + terms.forms.compress(kept))
    firsts = np.flatnonzero(run_starts(cells >> 1))
    places, forms = np.divmod(cells[firsts] >> 1, width)
    uses, chosen = np.diff(firsts, append=len(cells)), np.add.reduceat(cells & 1, firsts)
    return zip(terms.names[places], terms.spellings[forms], uses.tolist(), chosen.tolist(), strict=True)


def _pair_forms(terms: Terms, pairs: NDArray[np.intp], phrases: list[str]) -> Iterable[_Uses]:
    """Wherever one of a pair's terms follows the other within an item. A term that does not occur is -1 in `pairs`."""
    present = np.flatnonzero(pairs.min(axis=1) >= 0)
    if not len(present):
        return ()
    paired = _among(terms, pairs[present])
    follows = paired & np.roll(paired, 1)
    follows[(np.cumsum(terms.lengths) - terms.lengths)[terms.lengths > 0]] = False
    second = np.flatnonzero(follows)

    def code(one: NDArray[np.intp], other: NDArray[np.intp]) -> Hashes:
        return np.asarray(np.minimum(one, other) << 32 | np.maximum(one, other), np.uint64)

    present = present[np.argsort(code(*pairs[present].T))]
    places, is_pair = find(code(*pairs[present].T), code(terms.occurrences[second - 1], terms.occurrences[second]))
    numbers, second = present[places[is_pair]], second[is_pair]
    left, right = terms.forms[second - 1] >> 1, terms.forms[second] >> 1
    _, first, which, uses = np.unique(left << 32 | right, return_index=True, return_inverse=True, return_counts=True)
    chosen = np.bincount(which[terms.forms[second] & 1 == 1], minlength=len(uses))
    forms = terms.spellings[left[first]] + " " + terms.spellings[right[first]]
    return zip(map(phrases.__getitem__, numbers[first].tolist()), forms, uses.tolist(), chosen.tolist(), strict=True)
