"""Real Kafka and Redis servers on free loopback ports."""

import atexit
import contextlib
import functools
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.command import eventually, free_address
from tests.support.needs import ROOT, missing, program

DEPLOY = ROOT / "deploy"
JARS = ROOT / ".services" / "kafka-jars"


def free_port():
    return int(free_address().rpartition(":")[2])


def fresh_namespace():
    return f"test-{secrets.token_hex(4)}"


class Server:
    """A server with a folder of its own, which outlives `stop` and `start`. Entering starts it; leaving removes it."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="feedpulse-"))
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.process = None

    def start(self):
        with (self.folder / "log").open("ab") as log:
            # SIGXFSZ stays ignored, so that a limit on file size acts like a full disk.
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, restore_signals=False)
        eventually(self._up, seconds=180)

    def stop(self):
        """As abruptly as kill -9."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def answers(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        return True

    def _up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
        return self.answers()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.remove()
            raise
        return self

    def __exit__(self, *_):
        self.remove()


class Redis(Server):
    """Configured as in deploy/, then by `options`."""

    def __init__(self, *options):
        self.program = program("redis-server")
        super().__init__()
        self.options = options
        self.url = f"redis://{self.address}"

    def command(self):
        place = ["--port", str(self.port), "--dir", self.folder]
        return [self.program, DEPLOY / "redis" / "redis.conf", *place, *map(str, self.options)]

    def answers(self):
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"PING\r\n")
            return not connection.recv(100).startswith(b"-LOADING")


class Kafka(Server):
    """Configured as in deploy/, then by `properties`."""

    @staticmethod
    def require():
        program("java", "default-jre-headless")
        if not JARS.exists():
            missing("Apache Kafka", "apt-get install maven, then make kafka-jars")

    def __init__(self):
        self.require()
        super().__init__()
        self.controller_port = free_port()
        self.properties = []

    def command(self):
        ports = str(self.port), str(self.controller_port)
        return [DEPLOY / "kafka" / "run.sh", JARS, self.folder, *ports, *self.properties]

    def answers(self):
        from kafka import KafkaAdminClient
        from kafka.errors import KafkaError

        super().answers()
        with contextlib.suppress(KafkaError), KafkaAdminClient(bootstrap_servers=self.address) as admin:
            return admin.describe_cluster()["brokers"]


@contextlib.contextmanager
def redis_url():
    """The address of an empty Redis."""
    with Redis() as server:
        yield server.url


@functools.cache
def shared(kind):
    """The one `Kafka` or `Redis` for all tests that leave it running and keep to a fresh namespace."""
    server = kind()
    atexit.register(server.remove)
    server.start()
    return server
