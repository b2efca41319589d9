"""`feedpulse worker`: the agent, the background tasks beside it, and their heartbeat."""

import asyncio
import gc
import logging
import os
import socket
import time
from contextlib import suppress
from functools import partial

import msgspec

from streams import allocator, clock, settings
from streams.analysis.options import Options, settings_control
from streams.delivery.dispatcher import Dispatcher
from streams.delivery.settings import Delivery
from streams.errors import UserError
from streams.records import Sensitivity
from streams.runtime.cluster import relay
from streams.runtime.cluster.agent import Agent
from streams.runtime.cluster.assignment import Assignment
from streams.runtime.cluster.background import BackgroundTask, Work
from streams.runtime.cluster.bridge import bridge
from streams.runtime.cluster.checks import check_persistence
from streams.runtime.cluster.missing_pollers import MissingPollers
from streams.runtime.cluster.namespace import Namespace, attach, connected
from streams.runtime.cluster.settings import ClusterSettings
from streams.runtime.shutdown import Stop
from streams.settings import General
from streams.store.clock_repair import stream_time
from streams.store.cluster_status import WORKERS, Heartbeat, read_cluster_status
from streams.store.sensitivity import with_choices

SHUTDOWN_SECONDS = 2
STUCK_SECONDS = 120

log = logging.getLogger(__name__)


def background_tasks(namespace: Namespace, assignment: Assignment, stop: Stop) -> list[BackgroundTask]:
    """Some run in every worker, and some only in the leader, which owns the aggregator."""
    store, broker = namespace.store, namespace.broker
    control = settings_control()
    everyone: dict[str, Work] = {
        "the heartbeat": partial(heartbeat, namespace, assignment),
        "the ingest bridge": partial(
            bridge, namespace, [] if control == Sensitivity() else [with_choices(store, control)]
        ),
        "the relay of items": partial(relay.relay_items, store, broker, lambda: assignment.stored),
    }
    leader: dict[str, Work] = {
        "the relay of subscriptions": partial(relay.relay_edits, namespace),
        "the relay of imports": partial(relay.relay_imports, namespace),
        "the relay of alerts": partial(relay.relay_alerts_and_rejects, store, broker),
        "the check of the pollers": lambda: MissingPollers(store).run(),
        "the delivery of alerts": Dispatcher(store, settings.load(Delivery)).run,
    }
    return [
        *(BackgroundTask(name, work, lambda: True, stop) for name, work in everyone.items()),
        *(BackgroundTask(name, work, lambda: assignment.leads, stop) for name, work in leader.items()),
    ]


def run_worker(general: General) -> None:
    """Until SIGTERM or SIGINT."""
    allocator.use_one_arena()
    cluster, options = settings.load(ClusterSettings), settings.load(Options)
    with connected(general) as (store, broker):
        namespace = attach(store, broker)
        namespace.check_nothing_expired(namespace.check_log())
        clock.start(not_before=stream_time(store))
        try:
            check_persistence(store)
        except UserError as risk:
            log.warning("%s", risk)
        gc.freeze()
        gc.set_threshold(100_000, 50, 100)  # the core makes many objects and hardly any cycles
        asyncio.run(_work(namespace, Assignment(namespace, cluster, options)))


async def _work(namespace: Namespace, assignment: Assignment) -> None:
    stop = Stop()
    running = background_tasks(namespace, assignment, stop)
    agent = Agent(namespace.broker, assignment, stop)
    for task in running:
        task.start()
    await stop.after(asyncio.create_task(agent.run()))

    for task in running:
        task.end()
    if not stop.error:
        await agent.suspend()
    with suppress(TimeoutError):
        await asyncio.wait_for(agent.leave(), SHUTDOWN_SECONDS)
    await asyncio.gather(*(asyncio.to_thread(task.join, SHUTDOWN_SECONDS) for task in running))
    with suppress(UserError):
        namespace.store.write({WORKERS: {worker_name(): None}})
    stop.exit()


def worker_name() -> str:
    return f"{socket.gethostname()}-{os.getpid()}"


async def heartbeat(namespace: Namespace, assignment: Assignment) -> None:
    """Once a second: the checks, a heartbeat and a watchdog. An outage ends it, and so resets the watchdog."""
    store, cluster = namespace.store, settings.load(ClusterSettings)
    stuck_since: dict[tuple[int, int | None], float] = {}
    while True:
        ranges = namespace.check_log()
        namespace.check_nothing_expired(ranges)
        now, stored, paused = time.time(), assignment.stored, assignment.paused
        gone = set(store.keys(WORKERS)) - read_cluster_status(store, now).workers.keys()
        beat = Heartbeat(now, sorted(stored), sorted(paused))
        store.write({WORKERS: {**dict.fromkeys(gone), worker_name(): msgspec.msgpack.encode(beat)}})
        cluster.touch_heartbeat()

        assigned = assignment.assigned
        behind = [index for index in (assigned or frozenset()) - paused if stored.get(index, 0) < ranges[index].stop]
        # The watchdog times each partition that stays at one offset while it is behind. A rebalance counts as one.
        waiting = [(-1, None)] if assigned is None else [(index, stored.get(index)) for index in behind]
        stuck_since = {key: stuck_since.get(key, time.monotonic()) for key in waiting}
        if stuck_since and time.monotonic() - min(stuck_since.values()) > STUCK_SECONDS:
            raise UserError(
                f"this worker has been unable to read {namespace.broker.polls} for {STUCK_SECONDS} seconds, though"
                " Kafka and Redis answer: start it again, with FEEDPULSE_LOG_LEVEL=debug to see why"
            )
        await asyncio.sleep(1)
