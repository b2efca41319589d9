"""Pieces of PromQL. Each takes a metric's name without its prefix, and further matchers."""

TARGET = 'job="$job", instance="$instance"'

# Grafana's default escaping of quotes and backslashes differs between versions. Its regex format does not, and
# between backticks PromQL takes the result as it is.
THIS_FEED = "feed=~`${feed:regex}`"

_NOT_SCRAPED = f"unless on (job, instance) up{{{TARGET}}}"


def live(name: str, *matchers: str) -> str:
    """A metric that only scrapes record."""
    return f"feedpulse_{name}{{{', '.join((TARGET, *matchers))}}}"


def daily(name: str, *matchers: str) -> str:
    """A metric that back-filled history has too, once a day: there, each sample holds until the next."""
    series = live(name, *matchers)
    return f"({series} or (last_over_time({series}[1d]) {_NOT_SCRAPED}))"


def rate(name: str, *matchers: str) -> str:
    return f"rate({live(name, *matchers)}[$__rate_interval])"


def hourly_rate(name: str) -> str:
    """Of a counter that back-filled history has once an hour."""
    return f"({rate(name)} or (rate({live(name)}[2h]) {_NOT_SCRAPED}))"


def peak(name: str, *matchers: str) -> str:
    """The highest value in each step, so that a short episode shows on a long graph."""
    series = live(name, *matchers)
    return f"(max_over_time({series}[$__interval]) or {series})"
