"""Options that several commands share. None has a default here: one that is not given arrives as None."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class _Quantity(click.ParamType):  # type: ignore[type-arg]
    def __init__(self, name: str, units: dict[str, float], example: str, kind: type[float]) -> None:
        self.name, self._units, self._example, self._kind = name, units, example, kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip().lower()
        parts = re.findall(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*", text)
        if not re.fullmatch(r"(?:[\d.]+\s*[a-z]*\s*)+", text) or any(
            unit not in self._units for _, unit in parts
        ):
            self.fail(f"{value} is not a {self.name} like {self._example}", param, ctx)
        return self._kind(sum(float(number) * self._units[unit] for number, unit in parts))


DURATION = _Quantity(
    "duration",
    {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400},
    "90, 30m or 2h",
    float,
)
_BYTES = {f"{letter}{end}": base**power for power, letter in enumerate("kmgt", 1)
          for end, base in (("", 1000), ("b", 1000), ("ib", 1024))}  # fmt: skip
SIZE = _Quantity("size", {"": 1, "b": 1, **_BYTES}, "500MB or 20GB", int)


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _read_config(context: click.Context, _option: click.Parameter, path: str | None) -> None:
    if path is None:
        return
    raw = Path(path).read_bytes()
    try:
        table = tomllib.loads(raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except ValueError as error:
        raise click.ClickException(f"{path} is not valid TOML ({error}); mend it.") from error
    name = context.command.name or ""
    shared = {key: value for key, value in table.items() if key.lower() not in ("crawl", "revisit", "check")}
    own: dict[str, Any] = next((value for key, value in table.items() if key.lower() == name), {})
    context.default_map = dict(_default(context, path, *pair) for pair in (shared | own).items())


def _default(context: click.Context, path: str, key: str, value: Any) -> tuple[str, Any]:
    flag = "--" + key.lower().replace("_", "-").lstrip("-")
    for parameter in context.command.params:
        if flag in parameter.secondary_opts and isinstance(value, bool):
            return parameter.name or "", not value
        if flag in parameter.opts or flag[2:].replace("-", "_") == parameter.name:
            takes_many = parameter.multiple or parameter.nargs == -1
            if isinstance(value, dict) or (isinstance(value, list) and not takes_many):
                raise click.ClickException(
                    f"{key} in {path} takes {'a list' if takes_many else 'one value'}; mend it."
                )
            return parameter.name or "", [value] if takes_many and not isinstance(value, list) else value
    raise click.ClickException(
        f"{path} sets {key}, which is not an option; see `{context.command_path} --help`."
    )


config_option = click.option(
    "--config", metavar="FILE.toml", is_eager=True, expose_value=False, callback=_read_config,
    help="Read options from a file, by their long names. Flags win over it.",
)  # fmt: skip
model_option = click.option(
    "--model", metavar="PATH", help="A page model from `saba train`, for the shipped one."
)


def network_options(default_delay: str) -> Callable[[Command], Command]:
    delay = (
        f"Pause between requests to one host. 0 also lifts the limit per address.  [default: {default_delay}]"
    )
    return together(
        click.option("--delay", type=DURATION, metavar="SECONDS", help=delay),
        click.option("--concurrency", type=int, metavar="N", help="Requests under way at once, one to a host."),
        click.option("--timeout", type=DURATION, metavar="SECONDS", help="Time for one request.  [default: 30]"),
        click.option("--user-agent", metavar="TEXT", help="In robots.txt, Saba stays `saba` whatever this says."),
        click.option("--contact", metavar="URL_OR_EMAIL", help="Tell site owners how to reach you."),
        click.option("--proxy", metavar="URL", help="An HTTP or SOCKS proxy."),
        click.option("--allow-private", is_flag=True, default=None, help="Permit loopback and private addresses."),
        click.option(
            "--connect-to", multiple=True, metavar="HOST:PORT:TO_HOST:TO_PORT",
            help="As in curl. ::127.0.0.1:8080 sends every host to one server.",
        ),
        click.option("--max-body", type=SIZE, help="Cut off a longer body.  [default: 16MiB]"),
    )  # fmt: skip


def run_options() -> Callable[[Command], Command]:
    """For the commands that fetch into a collection."""
    return together(
        click.option(
            "--max-time", type=DURATION, help="Stop this run after so long, such as 90 (seconds) or 2h."
        ),
        click.option("--max-disk", type=SIZE, help="Stop before the collection outgrows this, such as 20GB."),
        click.option(
            "--index/--no-index", default=None, help="Without it, the first search builds the index."
        ),
        model_option,
        click.option("--workers", type=int, metavar="N", help="Processes that analyse pages.  [default: 1]"),
        click.option("--cluster", metavar="ADDRESS", help="Fetch and analyse on a Dask scheduler's workers."),
    )
