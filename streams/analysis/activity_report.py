"""The study's tables about feeds as a population: classes, concentration, fits, source types and topics."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from sketches.concentration import fit_two_powers, log_density, lorenz, share_giving
from sketches.laws import fit_power_law
from streams.analysis.feed_figures import CLASSES, FeedFigures, class_of
from streams.analysis.kinds import SOURCE_TYPES, TOPICS

_HOURLY_LIMITS = (24.0, 240.0)  # the limits of the study's slides: one and ten items an hour
_MOST_ITEMS = 0.97


def activity_report(feeds: Sequence[FeedFigures], class_limits: tuple[float, float]) -> dict[str, Any]:
    """The report's `activity` and `groups`. Only feeds that have been observed count."""
    feeds = [feed for feed in feeds if feed.days]
    types, groups = defaultdict(list), defaultdict(list)
    for feed in feeds:
        types[feed.source_type].append(feed)
        for group in feed.groups:
            groups[group].append(feed)
    whole = _whole(feeds)

    def divided(members: Sequence[FeedFigures]) -> dict[str, Any]:
        return {**_summary(members, whole), "classes": _classes(members, class_limits)}

    active = [feed for feed in feeds if feed.rate]
    rates = [feed.rate or 0 for feed in active]
    density = log_density(rates)
    # The study counts feeds per whole number of items a day, so its power law starts at one.
    fitted = [point for point in density if point[0] >= 1]
    rate_fit = fit_power_law([rate for rate, _ in fitted], [count for _, count in fitted])
    gini_fit = fit_two_powers(rates, [feed.gini or 0 for feed in active])
    return {
        "activity": {
            **divided(feeds),
            "class_limits": class_limits,
            "hourly_classes": _classes(feeds, _HOURLY_LIMITS),
            "source_types": [
                {"source_type": kind, **divided(types[kind])} for kind in dict.fromkeys([*SOURCE_TYPES, *sorted(types)])
            ],
            "lorenz": lorenz([feed.items for feed in feeds]),
            "rate_distribution": {"points": density, "fit": rate_fit and rate_fit._asdict()},
            "gini_fit": gini_fit and gini_fit._asdict(),
        },
        "groups": [{"group": name, **divided(members)} for name, members in sorted(groups.items())],
    }


def _whole(feeds: Sequence[FeedFigures]) -> tuple[int, int]:
    return len(feeds), sum(feed.items for feed in feeds)


def _classes(feeds: Sequence[FeedFigures], limits: tuple[float, float]) -> list[dict[str, Any]]:
    members = defaultdict(list)
    for feed in feeds:
        members[class_of(feed.rate or 0, limits)].append(feed)
    whole = _whole(feeds)
    return [{"class": name, **_summary(members[name], whole)} for name in CLASSES]


def _summary(feeds: Sequence[FeedFigures], whole: tuple[int, int]) -> dict[str, Any]:
    count, items = _whole(feeds)
    topics = dict.fromkeys(TOPICS, 0)
    for feed in feeds:
        for topic, topical in feed.topics.items():
            topics[topic] += topical
    return {
        "feeds": count,
        "items": items,
        "feed_share": count / whole[0] if whole[0] else None,
        "item_share": items / whole[1] if whole[1] else None,
        "mean_rate": _mean(feed.rate for feed in feeds),
        "mean_gini": _mean(feed.gini for feed in feeds),
        "mean_poisson_gini": _mean(feed.poisson_gini for feed in feeds),
        "feed_share_for_97_percent": share_giving([feed.items for feed in feeds], _MOST_ITEMS),
        "share_with_burst_days": _mean(feed.burst_days > 0 for feed in feeds),
        "mean_burst_days": _mean(feed.burst_days for feed in feeds),
        "mean_burst_strength": _mean(feed.burst_strength for feed in feeds),
        "topics": {topic: topical / items if items else None for topic, topical in topics.items()},
    }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
