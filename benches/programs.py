"""Times real programs on several drivers: programs.py NAME[,NAME...] MANIFEST...

Each workload runs in a process of its own, and reports milliseconds per unit of work in steady state together with
a digest of its output. The digests of all drivers must agree. `ffmpeg`, `llama-bench`, `llama-debug` and `glmark2`
come from PATH, and glmark2 needs DISPLAY. The Python packages are numpy, gguf, ncnn and pygfx.
"""

import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

np: Any = importlib.import_module("numpy")

# Times by name, and numbers that stand for the output.
Result = tuple[dict[str, float], list[float]]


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


def ffmpeg() -> Result:
    """1080p frames that stay on the device. The time of a run of 2 frames is taken from that of a run of 22."""
    filters = {
        "gblur": "gblur_vulkan=sigma=2:size=13",
        "blend": "split[a][b];[a][b]blend_vulkan=all_mode=multiply",
        "bwdif": "bwdif_vulkan=mode=send_frame",
        "libplacebo": "libplacebo=w=1280:h=720",
    }
    times, numbers = {}, []
    for name, chain in filters.items():

        def run(frames: int, chain: str = chain) -> bytes:
            source = f"testsrc2=s=1920x1080:d=0.04,format=yuv420p,hwupload,loop={frames - 1}:1"
            graph = f"{source},{chain},select=eq(n\\,{frames - 1}),hwdownload,format=yuv420p"
            device = ["-init_hw_device", "vulkan=v:0,disable_multiplane=1", "-filter_hw_device", "v"]
            sink = ["-fps_mode", "passthrough", "-f", "rawvideo", "-"]
            return output("ffmpeg", "-nostdin", "-v", "error", *device, "-filter_complex", graph, *sink)

        numbers += digest(np.frombuffer(run(2), np.uint8))
        times[name] = (best_ms(lambda: run(22), 1) - best_ms(lambda: run(2), 1)) / 20
    return times, numbers


def llama() -> Result:
    """A random Q4_0 transformer of four layers, 1024 wide: a prompt of 64 tokens, and generation."""
    gguf: Any = importlib.import_module("gguf")
    writer, random, width, hidden = gguf.GGUFWriter("model.gguf", "llama"), np.random.default_rng(5), 1024, 2816
    shape = {"context_length": 512, "embedding_length": width, "block_count": 4, "feed_forward_length": hidden}
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary = {"token_list": tokens, "token_scores": [0.0] * 259, "token_types": [2, 3, 3] + [6] * 256}
    rest = {"head_count": 16, "head_count_kv": 4, "layer_norm_rms_eps": 1e-5, "tokenizer_model": "llama"}
    for key, value in (shape | vocabulary | rest).items():
        getattr(writer, f"add_{key}")(value)
    layer = {"attn_q": width, "attn_k": 256, "attn_v": 256, "attn_output": width, "ffn_gate": hidden, "ffn_up": hidden}
    sizes = {name: (rows, width) for name, rows in layer.items()} | {"ffn_down": (width, hidden)}
    matrices = {f"blk.{n}.{name}": size for n in range(4) for name, size in sizes.items()} | {"token_embd": (259, width)}
    for name, size in matrices.items():
        kind = gguf.GGMLQuantizationType.Q4_0
        weights = random.standard_normal(size, np.float32) / np.float32(size[1] ** 0.5)
        writer.add_tensor(f"{name}.weight", gguf.quants.quantize(weights, kind), raw_dtype=kind)
    for name in ["output_norm", *(f"blk.{n}.{part}_norm" for n in range(4) for part in ("attn", "ffn"))]:
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()
    os.environ["GGML_VK_VISIBLE_DEVICES"] = "0"
    model = ["-m", "model.gguf", "-t", "1", "-ngl", "99"]
    rows = json.loads(output("llama-bench", *model, "-p", "64", "-n", "8", "-r", "1", "-o", "json"))
    output("llama-debug", *model, "-p", "kiln", "-c", "256", "--no-warmup", "-fit", "off", "-fa", "off", "--save-logits")
    times = {"prompt" if row["n_prompt"] else "generation": 1000 / row["avg_ts"] for row in rows}
    return times, digest(np.fromfile("data/llamacpp-model.bin", np.float32))


def ncnn() -> Result:
    """Seven layers of plain, depthwise and pointwise convolution on 224 by 224 pixels, with ncnn's own options."""
    library: Any = importlib.import_module("ncnn")
    # Output channels, kernel size, stride, and whether it is depthwise.
    layers = [(32, 3, 2, 0), (32, 3, 1, 1), (64, 1, 1, 0), (64, 3, 2, 0), (64, 3, 1, 0), (64, 3, 1, 1), (128, 1, 1, 0)]
    random, lines, channels = np.random.default_rng(6), ["7767517", "8 8", "Input input 0 1 b0"], 3
    with open("weights", "wb") as file:
        for n, (outputs, size, stride, depthwise) in enumerate(layers):
            count, kind = outputs * size * size * (1 if depthwise else channels), "DepthWise" * depthwise
            fields = f"0={outputs} 1={size} 3={stride} 4={size // 2} 6={count} 9=1" + f" 7={outputs}" * depthwise
            lines.append(f"Convolution{kind} l{n} 1 1 b{n} b{n + 1} {fields}")
            weights = random.standard_normal(count) * (2 * outputs / count) ** 0.5
            file.write(bytes(4) + weights.astype(np.float32).tobytes())
            channels = outputs
    net, picture = library.Net(), random.standard_normal((3, 224, 224), np.float32)
    net.opt.use_vulkan_compute = True
    net.set_vulkan_device(0)
    if net.load_param_mem("\n".join(lines) + "\n") or net.load_model("weights") or not net.opt.use_vulkan_compute:
        sys.exit("ncnn did not load the network on a Vulkan device")

    def infer() -> Any:
        with net.create_extractor() as extractor:
            extractor.input("b0", library.Mat(picture).clone())
            return np.array(extractor.extract("b7")[1])

    result = {"inference": best_ms(infer, 4)}, digest(infer())
    net.clear()
    library.destroy_gpu_instance()
    return result


def pygfx() -> Result:
    """A lit torus knot, 20,000 points and a thick line at 1280 by 720, read back each frame."""
    os.environ.update(WGPU_BACKEND_TYPE="Vulkan", VKILN_CONFORMANCE_VERSION="1.4.0.0")
    gfx: Any = importlib.import_module("pygfx")
    canvas = importlib.import_module("rendercanvas.offscreen").RenderCanvas(size=(1280, 720), pixel_ratio=1)
    scene, camera, renderer = gfx.Scene(), gfx.PerspectiveCamera(60, 16 / 9), gfx.WgpuRenderer(canvas)
    cloud = np.random.default_rng(7).standard_normal((20000, 3), np.float32) * 2
    scene.add(gfx.Background.from_color("#203040"), gfx.AmbientLight(), camera.add(gfx.DirectionalLight()))
    scene.add(gfx.Mesh(gfx.torus_knot_geometry(2, 0.6, 256, 32), gfx.MeshStandardMaterial(color="#d08030")))
    scene.add(gfx.Points(gfx.Geometry(positions=cloud), gfx.PointsMaterial(size=3)))
    scene.add(gfx.Line(gfx.Geometry(positions=cloud[:100]), gfx.LineMaterial(thickness=3, color="#40a0ff")))
    camera.local.z = 8
    canvas.request_draw(lambda: renderer.render(scene, camera))
    return {"frame": best_ms(canvas.draw, 5)}, digest(canvas.draw())


def glmark2() -> Result:
    """Through Zink, off screen at 800 by 600. The digest is glmark2's own verdict on each scene that it can judge."""
    zink = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
    scenes = ["build", "texture", "shading:shading=phong", "bump:bump-render=normals", "desktop", "jellyfish", "shadow"]
    chosen = [word for scene in scenes for word in ("-b", f"{scene}:duration=1.5")]
    text = output("glmark2", "--off-screen", *chosen, **zink).decode()
    verdicts = re.findall(r"Validation: (\w+)", output("glmark2", "--off-screen", "--validate", *chosen, **zink).decode())
    times = {name: float(ms) for name, ms in re.findall(r"\[(\w+)\].*FrameTime: ([\d.]+)", text)}
    return times, [float(verdict != "Failure") for verdict in verdicts]


WORKLOADS = {workload.__name__: workload for workload in (ffmpeg, llama, ncnn, pygfx, glmark2)}


def compare(name: str, manifests: list[str]) -> bool:
    results: list[Result] = []
    for manifest in map(os.path.abspath, manifests):
        with tempfile.TemporaryDirectory() as directory:
            environment = os.environ | {"VK_DRIVER_FILES": manifest, "VK_ICD_FILENAMES": manifest}
            command = [sys.executable, os.path.abspath(__file__), "--child", name]
            child = subprocess.run(command, env=environment, cwd=directory, capture_output=True, text=True, check=False)
        if child.returncode:
            sys.exit(f"{name} failed on {manifest}:\n{child.stderr[-2000:]}")
        results.append(json.loads(child.stdout.splitlines()[-1]))
    first, last = (np.array(results[place][1]) for place in (0, -1))
    difference = np.linalg.norm(first - last) / np.linalg.norm(last)
    for part in results[0][0]:
        times = [result[0][part] for result in results]
        print(f"{name} {part}: {' '.join(f'{ms:.2f}' for ms in times)} ms, {times[-1] / times[0]:.2f} times as fast")
    print(f"{name}: the outputs differ by {difference:.1e}", flush=True)
    return bool(difference < 0.05)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(WORKLOADS[sys.argv[2]]()))
    elif len(sys.argv) < 3 or not set(sys.argv[1].split(",")) <= set(WORKLOADS):
        sys.exit(f"{__doc__}\nThe names are {', '.join(WORKLOADS)}.")
    else:
        agreed = [compare(name, sys.argv[2:]) for name in sys.argv[1].split(",")]
        sys.exit(0 if all(agreed) else 1)
