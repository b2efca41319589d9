"""Messages from other producers: one archive row each, or an item from kafka-connect-rss."""

from streams.archives.json_rows import first_value
from streams.archives.lines import LONGEST_ROW, TOO_LONG
from streams.archives.rows import RowMaker
from streams.archives.times import DateOrder, customary_order
from streams.records import Row


def read_message(value: bytes, now: int) -> Row:
    """The row, with `now` as its stream time. Raises ValueError with the reason."""
    if not value or value.isspace():
        raise ValueError("it is empty")
    if len(value) > LONGEST_ROW:
        raise ValueError(TOO_LONG)
    try:
        text = value.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not UTF-8 (byte {error.start})") from error
    record, end = first_value(text)
    if end < len(text):
        raise ValueError("it holds more than one JSON value")
    if isinstance(record, dict) and "payload" in record and "feed" not in record:
        record = record["payload"]  # Kafka Connect's envelope, with `schema` beside it
    row = _maker.from_object(record)
    row.time = now
    return row


def _settle(date: str, proven: DateOrder | None) -> DateOrder:
    if not (order := proven or customary_order(date)):
        raise ValueError(f"its date {date[:40]!r} could have its day or its month first; write it as 2024-02-01")
    return order


_maker = RowMaker(0, _settle, {})
