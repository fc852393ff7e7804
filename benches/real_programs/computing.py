"""Programs that mostly dispatch."""

import json
import os
import sys
from typing import Any

from .measure import Result, best_ms, digest, load, np, output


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
    gguf = load("gguf")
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
    library = load("ncnn")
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


def taichi() -> Result:
    """A step of smoke on a grid of 512 by 512: advection, and 20 rounds of Jacobi's method for the pressure."""
    ti = load("taichi")
    ti.init(arch=ti.vulkan, enable_fallback=False, offline_cache=False)
    size = 512
    velocity, advected = (ti.Vector.field(2, ti.f32, (size, size)) for _ in range(2))
    pressure, relaxed, divergence = (ti.field(ti.f32, (size, size)) for _ in range(3))
    x, y = np.meshgrid(*[np.linspace(0, 6, size, dtype=np.float32)] * 2)
    velocity.from_numpy(np.stack([np.sin(x + y), np.cos(x * y / 4)], -1))

    # Taichi compiles these from their source, and would take annotations for its own types.
    kernels = """
import taichi as ti

@ti.func
def at(field, i, j):
    return field[ti.math.clamp(i, 0, field.shape[0] - 1), ti.math.clamp(j, 0, field.shape[1] - 1)]

@ti.kernel
def advect(old: ti.template(), new: ti.template()):
    for i, j in old:
        place = ti.Vector([i, j]) - old[i, j]
        low = ti.floor(place, ti.i32)
        part = place - low
        top = ti.math.mix(at(old, low.x, low.y), at(old, low.x + 1, low.y), part.x)
        bottom = ti.math.mix(at(old, low.x, low.y + 1), at(old, low.x + 1, low.y + 1), part.x)
        new[i, j] = ti.math.mix(top, bottom, part.y)

@ti.kernel
def diverge(flow: ti.template(), result: ti.template()):
    for i, j in flow:
        result[i, j] = (at(flow, i + 1, j).x - at(flow, i - 1, j).x + at(flow, i, j + 1).y - at(flow, i, j - 1).y) / 2

@ti.kernel
def relax(old: ti.template(), new: ti.template(), source: ti.template()):
    for i, j in old:
        new[i, j] = (at(old, i - 1, j) + at(old, i + 1, j) + at(old, i, j - 1) + at(old, i, j + 1) - source[i, j]) / 4

@ti.kernel
def project(flow: ti.template(), p: ti.template(), result: ti.template()):
    for i, j in flow:
        result[i, j] = flow[i, j] - ti.Vector([at(p, i + 1, j) - at(p, i - 1, j), at(p, i, j + 1) - at(p, i, j - 1)]) / 2
"""
    with open("smoke.py", "w") as file:
        file.write(kernels)
    sys.path.append(os.getcwd())
    smoke = load("smoke")

    def step() -> None:
        smoke.advect(velocity, advected)
        smoke.diverge(advected, divergence)
        for _ in range(10):
            smoke.relax(pressure, relaxed, divergence)
            smoke.relax(relaxed, pressure, divergence)
        smoke.project(advected, pressure, velocity)
        ti.sync()

    return {"step": best_ms(step, 12)}, digest(velocity.to_numpy())


def wgpu() -> Result:
    """What a test suite does: a new small shader, its buffers, one dispatch, and reading the result back."""
    os.environ.update(WGPU_BACKEND_TYPE="Vulkan", VKILN_CONFORMANCE_VERSION="1.4.0.0")
    # Otherwise the shaders would be new only the first time that this runs.
    os.environ.update(MESA_SHADER_CACHE_DISABLE="true", VKILN_CACHE="off")
    compute = load("wgpu.utils.compute").compute_with_buffers
    numbers: list[float] = []

    def test() -> None:
        source = f"""
            @group(0) @binding(0) var<storage, read> given: array<i32>;
            @group(0) @binding(1) var<storage, read_write> found: array<i32>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
                found[id.x] = given[id.x] * {len(numbers) + 2};
            }}"""
        found = compute({0: np.arange(100, dtype=np.int32)}, {1: (100, "i")}, source)
        numbers.append(found[1][99])

    return {"test": best_ms(test, 50)}, numbers
