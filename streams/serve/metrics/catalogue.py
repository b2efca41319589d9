"""Every family. To add some, write a module with `FAMILIES`, name it here, and list them in docs/metrics.md."""

from streams.serve.metrics import activity, feeds, items, links, notifications, pipeline, subscriptions, vocabulary

OF_FIGURES = (
    *activity.FAMILIES,
    *feeds.FAMILIES,
    *vocabulary.FAMILIES,
    *items.FAMILIES,
    *links.FAMILIES,
    *subscriptions.FAMILIES,
)
OF_RUNNING = (*pipeline.FAMILIES, *notifications.FAMILIES)
