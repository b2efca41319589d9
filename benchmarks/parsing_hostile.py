"""Time and memory for documents made to be costly: python -m benchmarks.parsing_hostile [MEGABYTES]."""

import multiprocessing
import resource
import sys
import time

from tests.support.costly_documents import SHAPES, outcome


def measure(name: str, size: int) -> None:
    body = SHAPES[name](size)
    start = time.process_time()
    result = outcome(body)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{name:26}{time.process_time() - start:7.2f} s{megabytes:7.0f} MB  {result}", flush=True)


def main() -> None:
    size = int(float(sys.argv[1] if len(sys.argv) > 1 else 32) * 1024 * 1024)
    for name in SHAPES:
        # A process each, so that its peak memory is its own.
        process = multiprocessing.Process(target=measure, args=(name, size))
        process.start()
        process.join()


if __name__ == "__main__":
    main()
