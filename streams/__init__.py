"""feedpulse: streaming analytics for feeds. Use it through the command line; these modules are private."""
