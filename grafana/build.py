"""Every dashboard, as the text of its file."""

import importlib
import json
import pkgutil
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana import boards
from grafana.board import Board

FOLDER = Path(__file__).with_name("dashboards")


def files() -> dict[str, str]:
    modules = (importlib.import_module(each.name) for each in pkgutil.iter_modules(boards.__path__, "grafana.boards."))
    return {f"{module.BOARD.name}.json": _text(module.BOARD) for module in modules}


def _text(board: Board) -> str:
    fields = json.loads(JSONEncoder().encode(board.build()), object_hook=_in_plain_sight)
    return json.dumps(fields, sort_keys=True, indent=2, ensure_ascii=False) + "\n"


def _in_plain_sight(fields: dict[str, object]) -> dict[str, object]:
    """The SDK puts every link and annotation switch away in a menu, and cannot be told not to."""
    return {name: value for name, value in fields.items() if (name, value) != ("placement", "inControlsMenu")}
