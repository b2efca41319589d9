"""The core: shards, panes, the aggregator and the report. No I/O and no clock."""
