"""The core over an archive, with no store."""

import gc
import itertools
from collections.abc import Iterable, Sequence

from streams.analysis.aggregator import Aggregator
from streams.analysis.alert import Alert
from streams.analysis.digest import digest
from streams.analysis.options import Options
from streams.analysis.pane import Pane
from streams.analysis.report import View, episodes
from streams.analysis.routing import split
from streams.analysis.shard import Shard
from streams.archives.archive import Archive, OutOfOrder
from streams.records import Batch, Control


def analyze(
    archive: Archive, options: Options, controls: Sequence[Control] = (), *, partitions: int = 1, exact: bool = False
) -> View:
    """Most archives are in order of time, so try a single pass first."""
    try:
        return run(archive.batches(presume_sorted=True), options, controls, partitions=partitions, exact=exact)
    except OutOfOrder:
        return run(archive.batches(), options, controls, partitions=partitions, exact=exact)


def run(
    batches: Iterable[Batch],
    options: Options,
    controls: Sequence[Control] = (),
    *,
    partitions: int = 1,
    exact: bool = False,
) -> View:
    shards = [Shard(index) for index in range(partitions)]
    aggregator = Aggregator(options, exact=exact)
    alerts: list[Alert] = []
    unsealed = Pane()
    gc.set_threshold(100_000, 50, 100)
    for batch in itertools.chain([Batch(controls=list(controls), replayed=True)], batches):
        arrivals = []
        for shard, part in zip(shards, split(batch, partitions), strict=True):
            shard.apply(part)
            output = shard.collect()
            arrivals += output.arrivals
            alerts += output.alerts
        sealed = shards[0].position.watermark
        ready, unsealed = Pane.join([unsealed, digest(arrivals)]).in_order().cut(sealed)
        aggregator.take(ready, sealed)
    aggregator.take(unsealed, int(unsealed.items["time"].max(initial=0)))
    aggregator.finish()
    records = {name: feed.record for shard in shards for name, feed in shard.feeds.items()}
    positions = [shard.position for shard in shards]
    return View(options, positions, records, episodes(alerts), aggregator, aggregator.report())
