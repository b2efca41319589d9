"""The server alone, reading a store that others write."""

import logging

from streams.analysis.options import Options
from streams.runtime.tasks import until_stopped
from streams.serve.lookout import Lookout
from streams.serve.server import serving
from streams.settings import General, load
from streams.store.opening import open_store

log = logging.getLogger(__name__)


async def serve(general: General) -> None:
    lookout = Lookout(open_store(general), load(Options), clustered=bool(general.redis))
    async with serving(general.listen, lookout) as address:
        log.info("serving on %s", address)
        await until_stopped(lookout.run())
