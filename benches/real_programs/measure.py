"""What all workloads share."""

import importlib
import os
import subprocess
import time
from collections.abc import Callable
from typing import Any

np: Any = importlib.import_module("numpy")

# Times by name, and numbers that stand for the output.
Result = tuple[dict[str, float], list[float]]


# Makes Mesa's OpenGL run on the Vulkan driver.
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}


def output(*command: str, **environment: str) -> bytes:
    return subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout


def best_ms(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def digest(values: Any) -> list[float]:
    flat = np.asarray(values, np.float64).ravel()
    return [float(x) for x in flat[:: max(1, len(flat) // 4099)]]


def load(module: str) -> Any:
    """A program's package is needed only by its own workload."""
    return importlib.import_module(module)
