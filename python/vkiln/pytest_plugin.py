"""`pytest --vkiln` runs the tests with vkiln as the only Vulkan driver. Otherwise the plug-in changes nothing."""

from __future__ import annotations

import os
import shlex
from typing import Any

import pytest

import vkiln

_INFO = pytest.StashKey[dict[str, Any]]()


def _split(flags: str) -> list[str]:
    """Split as a POSIX shell does, except that on Windows a backslash is part of a path."""
    words = shlex.shlex(flags, posix=True)
    words.whitespace_split = True
    words.commenters = ""
    if os.name == "nt":
        words.escape = ""
    return list(words)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vkiln")
    group.addoption("--vkiln", action="store_true", help="use vkiln as the only Vulkan driver")
    group.addoption("--vkiln-flags", metavar="FLAGS", help="flags for `vkiln env`; implies --vkiln")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Select the driver before any conftest.py can open a device."""
    options = early_config.known_args_namespace
    if not options.vkiln and options.vkiln_flags is None:
        return
    patch = pytest.MonkeyPatch()
    early_config.add_cleanup(patch.undo)
    try:
        for name, value in vkiln.environment(*_split(options.vkiln_flags or "")).items():
            if value is None:
                patch.delenv(name, raising=False)
            else:
                patch.setenv(name, value)
        early_config.stash[_INFO] = vkiln.info()
    except (vkiln.VkilnError, ValueError) as error:
        raise pytest.UsageError(f"--vkiln: {error}") from error


def pytest_report_header(config: pytest.Config) -> list[str]:
    info = config.stash.get(_INFO, None)
    return [f"vulkan: {info['device']['name']}, {info['device']['driver_info']}"] if info else []


@pytest.fixture(scope="session")
def vkiln_info(pytestconfig: pytest.Config) -> dict[str, Any]:
    """What `vkiln info --json` prints. Skips the test unless the run is on vkiln."""
    if _INFO not in pytestconfig.stash:
        pytest.skip("needs --vkiln")
    return pytestconfig.stash[_INFO]
