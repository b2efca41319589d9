"""`feedpulse doctor`."""

import json

from streams.cli.app import MANAGE, Broker, Json, Namespace, Redis, State, app
from streams.cli.terminal import printable
from streams.errors import Refusal


@app.command(rich_help_panel=MANAGE, epilog="Example: feedpulse doctor --redis redis://127.0.0.1:6379")
def doctor(
    state: State = None, broker: Broker = None, redis: Redis = None, namespace: Namespace = None, as_json: Json = False
) -> None:
    """Check the settings, the services and the stored state, and say what to fix."""
    from streams.runtime.cluster.doctor import Doctor
    from streams.settings import General, load

    general = load(General, state=state, broker=broker, redis=redis, namespace=namespace)
    cluster = bool(
        broker or redis or namespace or (not state and (general.redis or general.broker != General().broker))
    )
    findings = Doctor(general, cluster=cluster).examine()
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings], indent=2))
    else:
        for verdict, subject, text in findings:
            print(f"{verdict:5} {subject:9} {printable(text)}")
    if broken := [finding.subject for finding in findings if finding.verdict == "fix"]:
        raise Refusal(f"there is something to fix in: {', '.join(dict.fromkeys(broken))}")
