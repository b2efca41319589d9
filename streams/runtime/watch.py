"""Everything in one process: poller, core, deliveries and server."""

from collections.abc import Callable, Coroutine
from typing import Any

from streams.analysis.alerting import Alerting
from streams.analysis.options import Options
from streams.delivery.courier import Courier
from streams.feeds.polling.poller import Poller, Polling
from streams.records import Batch
from streams.runtime.embedded import Embedded
from streams.runtime.tasks import until_stopped
from streams.serve.lookout import Lookout
from streams.serve.server import serving
from streams.settings import General, load
from streams.store.base import Store

Display = Callable[[Lookout, str], Coroutine[Any, Any, None]]  # is given the figures and the server's address


async def watch(store: Store, general: General, courier: Courier, display: Display) -> None:
    options, polling = load(Options), load(Polling)
    core = Embedded(store, options)
    core.take(Batch(controls=[load(Alerting).control()]))
    lookout = Lookout(store, options)
    async with serving(general.listen, lookout) as address:
        poller = Poller(store, core.send, polling, interval=general.interval)
        await until_stopped(poller.run(), courier.run(), lookout.run(), display(lookout, address))
