"""`feedpulse report`."""

from streams.cli.flags import Json, Namespace, Redis, State
from streams.cli.output import Csv, Html, give_report
from streams.cli.stores import opened, view_of


def report(
    state: State = None,
    redis: Redis = None,
    namespace: Namespace = None,
    as_json: Json = False,
    html: Html = None,
    csv: Csv = None,
) -> None:
    """Print the figures so far, running or not.

    $ feedpulse report --html report.html
    $ feedpulse report --redis redis://127.0.0.1:6379 --json
    """
    with opened(state, redis, namespace) as store:
        view = view_of(store)
        every = view.subscriptions.every()
        give_report(view.report(brief=True), as_json=as_json, html=html, csv=csv, subscriptions=every)
