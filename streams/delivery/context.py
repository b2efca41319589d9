"""What a message for people needs beyond its alerts. It is read when the message leaves, so it is up to date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from urllib.parse import quote, urlencode

from streams.analysis.alert import OF_SUBSCRIPTIONS, Alert, Headline
from streams.analysis.measures.stories.story import Story
from streams.analysis.options import Options
from streams.analysis.subscriptions.query import subscription_id
from streams.delivery.outages import FetchStatus
from streams.settings import load
from streams.store.base import Store
from streams.store.reader import Reader
from streams.store.state import ALERTS, FEEDS, decode_alert, feed_decoder
from streams.store.subscriptions.names import read_names
from streams.urls import host_of


class FeedFacts(FetchStatus):
    title: str = ""


@dataclass
class Context:
    page_url: str = ""
    zone: tzinfo = UTC
    feeds: Mapping[str, FeedFacts] = field(default_factory=dict)
    stories: Mapping[str, Story] = field(default_factory=dict)  # for a digest, by the ids that its alerts give
    recorded: Mapping[str, Alert] = field(default_factory=dict)  # for a digest: its episodes as they stand, by id
    names: Mapping[str, str] = field(default_factory=dict)  # of subscriptions, by id

    def subscription_name(self, query: str) -> str:
        return self.names.get(subscription_id(query), query)

    def feed_name(self, feed: str) -> str:
        """The user's title for it, else its own, else its address."""
        return self._title(feed) or feed

    def source_name(self, headline: Headline) -> str:
        """Its feed's title, else the site that it links to."""
        host = host_of(headline.link) or host_of(headline.feed) or headline.feed
        return self._title(headline.feed) or host.removeprefix("www.")

    def time(self, time: int) -> str:
        local = datetime.fromtimestamp(time, self.zone)
        return f"{local.day} {local:%b %H:%M %Z}"

    def page(self, section: str, **parameters: object) -> str:
        """The address of a part of the page, or "" if the page's own is not known."""
        query = f"?{urlencode(parameters, quote_via=quote)}" if parameters else ""
        return self.page_url and f"{self.page_url.partition('#')[0].rstrip('/')}/#/{section}{query}"

    def _title(self, feed: str) -> str:
        facts = self.feeds.get(feed)
        return ((facts.listing and facts.listing.title) or facts.title) if facts else ""


def read_context(store: Store, alerts: Sequence[Alert], page_url: str, zone: tzinfo, *, digest: bool) -> Context:
    context = Context(page_url, zone)
    if digest:
        keys = [f"{alert.at:011}-{alert.id}" for alert in alerts if alert.ended is None]
        context.recorded = {alert.id: alert for alert in map(decode_alert, store.get(ALERTS, keys).values())}
        context.stories = _read_stories(store, {alert.story or alert.id for alert in alerts if alert.kind == "trend"})
    feeds = {alert.feed for alert in alerts if alert.feed}
    feeds.update(headline.feed for alert in alerts for headline in alert.headlines)
    feeds.update(story.earliest.feed for story in context.stories.values())
    decode = feed_decoder(FeedFacts)
    context.feeds = {feed: decode(stored) for feed, stored in store.get(FEEDS, feeds).items()}
    queries = {query for alert in alerts if alert.kind in OF_SUBSCRIPTIONS for query in alert.terms}
    context.names = read_names(store, map(subscription_id, queries))
    return context


def _read_stories(store: Store, ids: set[str]) -> dict[str, Story]:
    """A story that proved to be part of another is given as that one."""
    if not ids:
        return {}
    trends = Reader(store, load(Options)).measures().trends
    found = {story_id: story for story_id in ids if (story := trends.story(story_id))}
    return {story_id: trends.story(story.continued_in or story_id) or story for story_id, story in found.items()}
