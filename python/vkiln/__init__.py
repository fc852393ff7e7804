"""Select vkiln, a Vulkan driver that runs on the CPU, from Python."""

from __future__ import annotations

import json
import os
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

__all__ = ["VkilnError", "activate", "command", "environment", "info"]


class VkilnError(RuntimeError):
    """The `vkiln` command is missing or has failed."""


def command() -> Path:
    """Return the path of the `vkiln` command that came with this package, whatever is on PATH."""
    for file in metadata.files("vkiln") or []:
        if file.name in ("vkiln", "vkiln.exe"):
            return Path(str(file.locate())).resolve()
    raise VkilnError("the vkiln package has no record of its command: install it again")


def _query(*arguments: str) -> dict[str, Any]:
    try:
        result = subprocess.run([command(), *arguments, "--json"], capture_output=True, check=False)
    except OSError as error:
        raise VkilnError(f"cannot run the vkiln command: {error}") from error
    if result.returncode != 0:
        raise VkilnError(result.stderr.decode(errors="replace").strip() or f"vkiln ended with {result.returncode}")
    answer: dict[str, Any] = json.loads(result.stdout)
    return answer


def environment(*flags: str) -> dict[str, str | None]:
    """Return the variables that `vkiln run` sets for these flags. None means that a variable is unset."""
    return _query("env", *flags)


def activate(*flags: str) -> None:
    """Make vkiln the only Vulkan driver of this process and its children. Call it before Vulkan is first used."""
    for name, value in environment(*flags).items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def info() -> dict[str, Any]:
    """Return what `vkiln info --json` prints."""
    return _query("info")
