"""The study, chapter by chapter. A chapter listed here appears on the page, in the HTML report and as CSV files."""

from streams.serve.chapters import activity, alerts, items, ranks, subscriptions, vocabulary

CHAPTERS = (
    activity.CHAPTER,
    items.CHAPTER,
    vocabulary.CHAPTER,
    ranks.CHAPTER,
    alerts.CHAPTER,
    subscriptions.CHAPTER,
)
