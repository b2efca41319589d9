"""Every line of commands.txt is a promise: add to it, but never change or remove one."""

import re
import shlex
from enum import EnumType
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from typer.testing import CliRunner

from streams.cli.app import app
from tests.support.usage import commands, parse

COMMANDS = {" ".join(words): words for words, _, _ in commands()}


def choices_of(hint):
    return [member.value for kind in get_args(hint) or [hint] if isinstance(kind, EnumType) for member in kind]


def surface():
    for words, command, parameters in commands():
        name = " ".join(words)
        yield name
        for each in parameters:
            if each.param_type_name == "argument":
                yield f"{name} {each.metavar}..." if each.required else f"{name} [{each.metavar}...]"
            elif each.name != "help":
                value = "" if each.is_flag else f" {each.metavar}{'...' * each.multiple}"
                choices = "|".join(choices_of(get_type_hints(command.callback).get(each.name)))
                for flag in (*each.opts, *each.secondary_opts):
                    yield f"{name} {flag}{f' {choices}' if choices else value}{' (required)' * each.required}"


def test_the_commands_and_flags_are_those_listed():
    listed = set(Path(__file__).with_name("commands.txt").read_text().splitlines())
    found = set(surface())
    assert listed - found == set(), "these were promised"
    assert found - listed == set(), "list these in commands.txt"


def test_a_store_or_a_broker_comes_with_a_namespace():
    for words, _, parameters in commands():
        flags = {flag for each in parameters for flag in each.opts}
        assert ("--namespace" in flags) == bool(flags & {"--broker", "--redis"}), words


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_is_plain_and_its_examples_parse(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "feedpulse.toml").write_text("broken =")
    result = CliRunner().invoke(app, [*COMMANDS[name][1:], "--help"], catch_exceptions=False)
    assert result.exit_code == 0
    about, examples = result.stdout.split("Examples:\n")
    assert not re.search(r"<\w|[{}]|\[\[|None", about)
    for example in examples.splitlines():
        assert example.startswith(f"  {name}")
        for command in example.partition(" > ")[0].split(" | "):
            parse([word for word in shlex.split(command)[1:] if word != "--help"])
    assert examples
