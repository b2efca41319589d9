"""The command line as its parser sees it."""

import typer

from streams.cli.app import app

ROOT_COMMAND = typer.main.get_command(app)


def commands(command=ROOT_COMMAND, words=("feedpulse",), parent=None):
    """Every command and group, with its words and its parameters."""
    context = typer.Context(command, parent, **command.context_settings)
    yield words, command, command.get_params(context)
    for name, member in getattr(command, "commands", {}).items():
        yield from commands(member, (*words, name), context)


def parse(arguments):
    """The words of the command that the arguments would run. Raises if the parser refuses them."""
    command, parent, words = ROOT_COMMAND, None, ["feedpulse"]
    while hasattr(command, "commands"):
        place = next((index for index, word in enumerate(arguments) if word in command.commands), None)
        assert place is not None, f"no command of `{' '.join(words)}` is in {arguments}"
        parent = command.make_context(words[-1], arguments[: place + 1], parent)
        words.append(arguments[place])
        command, arguments = command.commands[words[-1]], arguments[place + 1 :]
    command.make_context(words[-1], list(arguments), parent)
    return tuple(words)
