"""`feedpulse report`."""

from streams.cli.app import MANAGE, Csv, Html, Json, Namespace, Redis, State, app, place


@app.command(rich_help_panel=MANAGE, epilog="Example: feedpulse report --html report.html")
def report(
    state: State = None,
    redis: Redis = None,
    namespace: Namespace = None,
    as_json: Json = False,
    html: Html = None,
    csv: Csv = None,
) -> None:
    """Print the figures of a state folder or a cluster, running or not."""
    from streams.analysis.options import Options
    from streams.cli.output import give_report
    from streams.settings import load
    from streams.store.opening import open_store
    from streams.store.reader import Reader

    store = open_store(place(state, redis, namespace))
    view = Reader(store, load(Options)).view()
    give_report(view.report(brief=True), as_json=as_json, html=html, csv=csv, subscriptions=view.subscriptions.every())
