"""Time and memory for documents made to be costly: python -m benchmarks.parsing_hostile [MEGABYTES]."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable

from tests.support import costly_documents
from tests.support.costly_documents import HTML, ITEM, filled, outcome

CHANNEL = b"<rss><channel><link>http://a/</link>%s</channel></rss>"


def numbered(frame: bytes, piece: bytes, most: int) -> Callable[[int], bytes]:
    """Each piece has its own number in place of "#", so that no cache helps."""

    def make(size: int) -> bytes:
        count = min(most, (size - len(frame)) // len(piece.replace(b"#", b"%d" % most)))
        return frame % b"".join(piece.replace(b"#", b"%d" % number) for number in range(count))

    return make


def items(children: bytes) -> Callable[[int], bytes]:
    return numbered(CHANNEL, b"<item>%s</item>" % children, 50_000)


SHAPES = costly_documents.SHAPES | {
    "distinct attributes": numbered(ITEM % b"<enclosure %s/>", b"a#='' ", 400_000),
    "free-form dates": items(b"<date>3 mars 2024 25h#</date>" * 9),
    "relative links": items(b"<description>%s</description>" % (b"href='x#'" * 200)),
    "relative media": items(b"<media:content url='x#'/>" * 6),
    "titles encoded twice": items(("<title># %s</title>" % ("Ã© " * 100)).encode()),
    # The encoding of these is guessed, from every byte.
    "unlabelled Chinese": filled(ITEM % b"<title>%s</title>", b"\xb0\xc1"),
    "unlabelled HTML": filled(HTML % b"\xff%s", b'<a " x="'),
}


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
