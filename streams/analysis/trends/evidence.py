"""From a surge to an alert that explains itself."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from streams.analysis.alert import Alert, alert_id
from streams.analysis.pane import Mark
from streams.analysis.trends.baseline import Baseline
from streams.analysis.trends.coverage import Coverage, Surge, score
from streams.analysis.trends.spelling import phrases
from streams.times import HOUR, MINUTE

_MOST_HEADLINES = 5
_TELLING = 4.0  # the score at which a term that the titles share says something about the story
_BYLINE = re.compile(r" [-|–—·•»] ")


def witnesses(coverage: Coverage, surge: Surge) -> list[int]:
    """Each source's first title with the key. A headline that only has another site's name attached is a copy."""
    titles = coverage.mentioning[surge.mentions]
    firsts: dict[int, int] = {}
    seen = set()
    for title, source, text in zip(
        titles.tolist(), coverage.sources[titles].tolist(), coverage.titles.texts[titles, 0].tolist(), strict=True
    ):
        if (bare := _without_byline(text)) not in seen:
            seen.add(bare)
            firsts.setdefault(source, title)
    return list(firsts.values())


def telling_terms(coverage: Coverage, surge: Surge, titles: list[int], baseline: Baseline) -> list[int]:
    """The keys of the terms that half of the titles share and that are not everyday words, most telling first."""
    counts = Counter(key for title in titles for key in dict.fromkeys(coverage.titles.keys_of(title)[::2]))
    shared = [key for key, count in counts.items() if 2 * count >= len(titles)]
    shares = baseline.shares(np.array(shared, np.uint32)).tolist()
    scores = {key: score(counts[key], share * len(titles)) for key, share in zip(shared, shares, strict=True)}
    return sorted(shared, key=lambda key: -scores[key])


def alert_of(coverage: Coverage, surge: Surge, titles: list[int], keys: list[int]) -> Alert:
    rows = coverage.titles.rows
    shown = titles[: _MOST_HEADLINES - 1] + titles[_MOST_HEADLINES - 1 :][-1:]
    headlines = tuple(map(coverage.titles.headline, shown))
    languages = [language.decode() for language in rows["language"][shown].tolist()]
    terms = phrases([(line.title, language) for line, language in zip(headlines, languages, strict=True)], keys)
    terms = terms or (headlines[0].title,)
    span = _duration(surge.time - headlines[0].time)
    expected = f"{surge.expected:.1f}" if surge.expected >= 0.1 else "under 0.1"
    return Alert(
        id=alert_id("trend", str(surge.key), surge.time),
        kind="trend",
        at=surge.time,
        summary=f"{', '.join(terms)}: {len(titles)} sources in {span}, against {expected} expected",
        terms=terms,
        observed=float(len(titles)),
        expected=float(f"{surge.expected:.3g}"),
        headlines=headlines,
        replayed=bool(rows["marks"][surge.title] & Mark.REPLAYED),
    )


@lru_cache(maxsize=1 << 13)
def _without_byline(title: str) -> str:
    return max(_BYLINE.split(title), key=len).casefold()


def _duration(seconds: int) -> str:
    if seconds > 90 * MINUTE:
        return f"{round(seconds / HOUR)} hours"
    return f"{round(seconds / MINUTE)} minutes" if seconds > 90 else "a minute"
