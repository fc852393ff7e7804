"""Times real programs on several drivers: programs.py NAME[,NAME...] MANIFEST...

Each workload runs in a process of its own, and reports milliseconds per unit of work in steady state together with
a digest of its output. The digests of all drivers must agree. `ffmpeg`, `llama-bench`, `llama-debug` and `glmark2`
come from PATH. The Python packages are numpy, gguf, ncnn, pygfx, wgpu, taichi, bpy, PySide6 and pyvista, and a
workload needs only its own.
"""

import json
import os
import subprocess
import sys
import tempfile

from real_programs.computing import ffmpeg, llama, ncnn, taichi, wgpu
from real_programs.drawing import eevee, glmark2, pygfx, pyvista, quick, quick3d
from real_programs.measure import Result, np

WORKLOADS = {
    workload.__name__: workload
    for workload in (ffmpeg, llama, ncnn, taichi, wgpu, pygfx, glmark2, eevee, quick, quick3d, pyvista)
}


def compare(name: str, manifests: list[str]) -> bool:
    results: list[Result] = []
    for manifest in map(os.path.abspath, manifests):
        with tempfile.TemporaryDirectory() as directory:
            environment = os.environ | {"VK_DRIVER_FILES": manifest, "VK_ICD_FILENAMES": manifest}
            command = [sys.executable, os.path.abspath(__file__), "--child", name]
            child = subprocess.run(command, env=environment, cwd=directory, capture_output=True, text=True, check=False)
        if child.returncode:
            sys.exit(f"{name} failed on {manifest}:\n{child.stderr[-2000:]}")
        results.append(json.loads(next(line for line in child.stdout.splitlines() if line.startswith("[{"))))
    first, last = (np.array(results[place][1]) for place in (0, -1))
    difference = np.linalg.norm(first - last) / np.linalg.norm(last)
    for part in results[0][0]:
        times = [result[0][part] for result in results]
        print(f"{name} {part}: {' '.join(f'{ms:.2f}' for ms in times)} ms, {times[-1] / times[0]:.2f} times as fast")
    print(f"{name}: the outputs differ by {difference:.1e}", flush=True)
    return bool(difference < 0.05)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(WORKLOADS[sys.argv[2]]()), flush=True)
    elif len(sys.argv) < 3 or not set(sys.argv[1].split(",")) <= set(WORKLOADS):
        sys.exit(f"{__doc__}\nThe names are {', '.join(WORKLOADS)}.")
    else:
        agreed = [compare(name, sys.argv[2:]) for name in sys.argv[1].split(",")]
        sys.exit(0 if all(agreed) else 1)
