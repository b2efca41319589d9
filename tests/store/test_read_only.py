"""A state folder that the user may read and not write: a backup, or another user's."""

import ctypes
import os
from contextlib import closing

import pytest

from streams.analysis.options import Options
from streams.records import Batch, Row
from streams.runtime.embedded import Embedded
from streams.store.sqlite import SqliteStore
from tests.support import command

_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


def heed_permissions():
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0) == 0


@pytest.fixture(params=["stopped", "running"])
def folder(request, tmp_path):
    folder = tmp_path / "odd name?#%41"
    with closing(SqliteStore(folder)) as store:
        Embedded(store, Options()).load([Batch(rows=[Row(feed="f", time=1_700_000_000, title="One item")])])
        if request.param == "stopped":
            store.close()
        for path in folder.iterdir():
            path.chmod(0o444)
        folder.chmod(0o555)
        yield folder
        folder.chmod(0o700)


def test_it_is_reported_on(folder):
    files = sorted(folder.iterdir())
    assert command.run_json("report", "--state", folder, preexec_fn=heed_permissions)["items"]["count"] == 1
    assert sorted(folder.iterdir()) == files


def test_an_edit_is_refused(folder):
    edit = "feeds", "add", "https://a.example/rss", "--state", folder
    result = command.run(*edit, preexec_fn=heed_permissions, check=False)
    assert (result.returncode, "readonly" in result.stderr) == (1, True)
