"""The mathematics of feedpulse, usable alone."""
