"""`feedpulse migrate`."""

from typing import Annotated

import typer

from streams.cli.app import CLUSTER, Broker, Namespace, Redis, app
from streams.errors import Refusal


@app.command(rich_help_panel=CLUSTER, epilog="Example: feedpulse migrate --state feedpulse-state --partitions 16")
def migrate(
    state: Annotated[
        str | None, typer.Option(metavar="DIR", help="Copy this embedded state into an unused namespace.")
    ] = None,
    partitions: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1024, help="The number of partitions from now on.")
    ] = None,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on although messages were lost before they were counted.")
    ] = False,
    broker: Broker = None,
    redis: Redis = None,
    namespace: Namespace = None,
) -> None:
    """Move embedded state into a cluster, change the number of partitions, or go on after losing messages.

    The namespace's topic of polls is read to its end and replaced. Its pollers and workers stop; start them again.
    """
    from streams.runtime.cluster.migration import import_state, renew_log
    from streams.runtime.cluster.namespace import connected
    from streams.settings import General, load

    if not (state or partitions or accept_loss):
        raise Refusal("say what to migrate: --state DIR, --partitions N or --accept-loss")
    with connected(load(General, broker=broker, redis=redis, namespace=namespace)) as (store, kafka):
        if state:
            partitions = import_state(state, store, kafka, partitions)
        else:
            partitions = renew_log(store, kafka, partitions, accept_loss=accept_loss)
    print(f"The namespace {store.namespace} is ready for its workers and pollers. Partitions: {partitions}.")
