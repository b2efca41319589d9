"""Alerts as JSON for other programs. A field may be added; none may change."""

from collections.abc import Sequence
from typing import Any

import msgspec

from streams.analysis.alert import Alert
from streams.analysis.report import alert_as_json
from streams.delivery.wording import status_of

VERSION = 1


def announcement(alert: Alert) -> dict[str, Any]:
    """A firing, an ending or an event, the same in a webhook's message and in the alerts topic."""
    return {"status": status_of(alert), **alert_as_json(alert)}


def webhook_message(alerts: Sequence[Alert], *, digest: bool) -> bytes:
    return msgspec.json.encode({"version": VERSION, "digest": digest, "alerts": [*map(announcement, alerts)]})
