"""What the two soak runs share."""

MEGA = 1e6
QUERIES = ["harvest", "festival", "city school", '"local railway"', "water -market"]


def print_table(heading: str, samples: dict[str, dict[str, float]]) -> None:
    """A column for each sample."""
    print(f"{heading:34}", *(f"{name:>9}" for name in samples))
    for measure in dict.fromkeys(measure for sample in samples.values() for measure in sample):
        values = [sample.get(measure, 0) for sample in samples.values()]
        digits = 2 if measure.endswith("MB") else 0
        print(f"{measure:34}", *(f"{value:9,.{digits}f}" for value in values), flush=True)
