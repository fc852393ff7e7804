//! `VKILN_CHECK`: each kind of finding on a shader with that bug, and none on the shader's correct twin.

use crate::harness::*;
use crate::scene;
use serde_json::Value;
use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DescriptorType as Type};

/// Two workgroups run. Each test's own code is on lines 11 and 12.
fn source(first: &str, second: &str) -> String {
    format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) buffer Data {{ uint data[]; }};
        layout(binding = 1) uniform sampler2D textures[2];
        layout(binding = 2, r32ui) uniform uimage2D canvas;
        layout(buffer_reference) buffer Words {{ uint words[]; }};
        layout(push_constant) uniform Push {{ Words pointer; }};
        shared uint tile[64];
        shared uint zeroed[64] = {{}};
        void main() {{
            uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex, own[4];
            {first}
            {second}
        }}"
    )
}

struct Bench<'gpu> {
    gpu: &'gpu Gpu,
    data: Buffer<'gpu, u32>,
    bindings: Vec<Binding>,
    set: Set,
    address: u64,
}

fn texture(gpu: &Gpu, name: &std::ffi::CStr) -> Image {
    let image = gpu.texture(image_2d(RGBA8, 4, 4), &[WHITE; 16]);
    gpu.name(image.handle, name);
    image
}

impl<'gpu> Bench<'gpu> {
    fn new(gpu: &'gpu Gpu) -> Self {
        let (data, canvas) = (gpu.buffer(&[1u32; 128]), gpu.image(image_2d(vk::Format::R32_UINT, 128, 2)));
        gpu.name(data.handle, c"particles");
        gpu.name(canvas.handle, c"heights");
        let textures = [c"brick", c"grass"].map(|name| texture(gpu, name).sampled(gpu.sampler(nearest())));
        let bindings = vec![data.storage(), textures.into_iter().collect(), canvas.storage()];
        Self { gpu, set: gpu.set(&bindings), bindings, address: data.address, data }
    }

    fn run(&self, source: &str, lines: Lines) {
        let code = spirv_with_lines(COMPUTE, source, lines);
        let pipeline = self.gpu.try_compute(self.set.layout, &code, Default::default()).unwrap();
        self.gpu.name(pipeline.handle, c"step \"one\"");
        self.gpu.run(|commands| {
            commands.push(&pipeline, &[self.address]);
            commands.dispatch(&pipeline, &self.set, [2, 1, 1]);
        });
    }

    /// Takes a new set, in which only the first `count` bindings are written.
    fn write_only(&mut self, count: usize) {
        let shape = [(Type::STORAGE_BUFFER, 1), (Type::COMBINED_IMAGE_SAMPLER, 2), (Type::STORAGE_IMAGE, 1)];
        self.set = self.gpu.allocate_set(self.set.layout, &shape, Default::default(), None);
        self.gpu.rewrite(&self.set, &self.bindings[..count]);
    }
}

/// Runs a child under the sanitizer. One worker makes the first offender the same on every run.
fn findings(process: &Child, input: &str) -> (Outcome, Vec<Value>) {
    let directory = temporary_directory();
    let file = directory.path().join("findings");
    let outcome = process.env("VKILN_CHECK", "1").env("VKILN_CHECK_FILE", &file).env("VKILN_THREADS", "1").run(input);
    let lines = std::fs::read_to_string(file).unwrap_or_default();
    (outcome, lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Runs `body` without its bug and then with it, which must give one finding. Returns that finding's count.
#[track_caller]
fn expect(kind: &str, words: &[&str], body: impl Fn(&mut Bench, bool)) -> u64 {
    let process = child(|_| {
        for has_bug in [false, true] {
            body(&mut Bench::new(&Gpu::debugged()), has_bug);
            eprintln!("finished");
        }
        vec![]
    });
    let (outcome, findings) = findings(&process, "");
    assert!(outcome.stderr.starts_with("finished\n"), "the correct twin is reported:\n{}", outcome.stderr);
    outcome.expect_message(&[&[kind], words].concat());
    let [finding] = &findings[..] else { panic!("not one finding:\n{}", outcome.stderr) };
    assert_eq!(finding["kind"], kind);
    outcome.expect_message(&[finding["message"].as_str().unwrap()]);
    finding["count"].as_u64().unwrap()
}

/// The same for a bug on line 12, with the correct line after it.
#[track_caller]
fn expect_in_code(kind: &str, words: &[&str], first: &str, [wrong, right]: [&str; 2]) -> u64 {
    expect(kind, &[&["test.glsl:12:"], words].concat(), |bench, has_bug| {
        bench.run(&source(first, if has_bug { wrong } else { right }), Lines::OpLine)
    })
}

/// The same for a shader that is correct, but for what `spoil` does to its surroundings.
#[track_caller]
fn expect_after(kind: &str, words: &[&str], code: &str, spoil: impl Fn(&mut Bench)) {
    expect(kind, &[&["test.glsl:12:"], words].concat(), |bench, has_bug| {
        if has_bug {
            spoil(bench);
        }
        bench.run(&source("", code), Lines::OpLine);
    });
}

const SAMPLE: &str = "data[i] = uint(textureLod(textures[1], vec2(0), 0).x);";

#[test]
fn a_store_past_the_end_of_a_buffer_is_reported_once_with_every_detail() {
    let words = [
        "invocation (123, 0, 0) writes 4 bytes at offset 512 of \"Data\" (set 0, binding 0)",
        "512 bytes of buffer \"particles\"",
        r#"GLCompute shader "main""#,
        r#"pipeline "step \"one\"""#,
    ];
    assert_eq!(expect_in_code("out-of-range", &words, "", ["data[i + 5] = i;", "if (i < 123) data[i + 5] = i;"]), 5);
}

#[test]
fn lines_also_come_from_non_semantic_debug_information() {
    expect("out-of-range", &["test.glsl:11:", "reads 4 bytes at offset 512"], |bench, has_bug| {
        let load = format!("uint x = data[i + {}];", u32::from(has_bug));
        bench.run(&source(&load, "imageStore(canvas, ivec2(i, 0), uvec4(x));"), Lines::NonSemantic);
    });
}

#[test]
fn an_index_whose_offset_wraps_back_into_the_buffer() {
    let twins = ["data[i + (1 << 30)] = 0;", "data[i] = 0;"];
    expect_in_code("out-of-range", &["index 1073741824 into a runtime array"], "", twins);
}

#[test]
fn an_index_past_a_local_array() {
    let words = ["invocation (4, 0, 0) uses index 4 into 4 elements of \"own\""];
    expect_in_code("out-of-range", &words, "", ["own[i % 5] = i; data[i] = own[0];", "if (i < 4) own[i] = i;"]);
}

#[test]
fn an_index_before_a_shared_array() {
    let twins = ["data[i] = tile[l - 1];", "data[i] = l > 0 ? tile[l - 1] : 0;"];
    expect_in_code("out-of-range", &["index -1 into 64 elements of \"tile\""], "tile[l] = i; barrier();", twins);
}

#[test]
fn a_texel_outside_an_image() {
    let words = ["writes texel (0, 2) of 128×2 in \"canvas\" (set 0, binding 2), a view of image \"heights\""];
    let twins = ["imageStore(canvas, ivec2(i, 2), uvec4(0));", "imageStore(canvas, ivec2(i, 1), uvec4(0));"];
    assert_eq!(expect_in_code("out-of-range", &words, "", twins), 128);
}

#[test]
fn a_level_that_an_image_lacks() {
    let twins = [1, 0].map(|level| format!("data[i] = uint(texelFetch(textures[1], ivec2(0), {level}).x);"));
    expect_in_code("out-of-range", &["level 1 of 1 in element 1 of", "\"grass\""], "", [&twins[0], &twins[1]]);
}

#[test]
fn an_index_past_an_array_of_descriptors() {
    let twins = [3, 2].map(|count| SAMPLE.replace("[1]", &format!("[nonuniformEXT(i % {count})]")));
    let words = ["invocation (2, 0, 0) uses element 2 of \"textures\" (set 0, binding 1)", "has 2 descriptors"];
    expect_in_code("out-of-range", &words, "", [&twins[0], &twins[1]]);
}

#[test]
fn an_unwritten_image_descriptor() {
    let words = ["element 1 of \"textures\" (set 0, binding 1)", "never written"];
    expect_after("unwritten-descriptor", &words, SAMPLE, |bench| bench.write_only(1));
}

#[test]
fn an_unwritten_buffer_descriptor_counts_only_where_it_is_reached() {
    expect("unwritten-descriptor", &["test.glsl:12:", "(77, 0, 0)", "set 0, binding 0"], |bench, has_bug| {
        bench.write_only(0);
        bench.run(&source("", &format!("if (i == {}) data[0] = 0;", if has_bug { 77 } else { 777 })), Lines::OpLine);
    });
}

#[test]
fn a_destroyed_buffer() {
    expect_after("destroyed-descriptor", &["buffer \"gone\" has been destroyed"], "data[i] = 0;", |bench| {
        bench.gpu.scope(|| {
            let buffer = bench.gpu.buffer(&[0u32; 1 << 16]);
            bench.gpu.name(buffer.handle, c"gone");
            bench.gpu.rewrite(&bench.set, &[buffer.storage()]);
        });
        // This one may well get the same handle and address.
        bench.gpu.set(&[bench.gpu.buffer(&[0u32; 1 << 16]).storage()]);
    });
}

#[test]
fn a_destroyed_image_view() {
    expect_after("destroyed-descriptor", &["a view of image \"gone\" has been destroyed"], SAMPLE, |bench| {
        let sampler = bench.gpu.sampler(nearest());
        bench.gpu.scope(|| {
            let textures = vec![texture(bench.gpu, c"gone").sampled(sampler); 2];
            bench.gpu.rewrite(&bench.set, &[bench.data.storage(), textures.into_iter().collect()]);
        });
    });
}

#[test]
fn a_destroyed_sampler() {
    expect_after("destroyed-descriptor", &["its sampler has been destroyed"], SAMPLE, |bench| {
        let image = texture(bench.gpu, c"kept");
        bench.gpu.scope(|| {
            let textures = vec![image.sampled(bench.gpu.sampler(linear())); 2];
            bench.gpu.rewrite(&bench.set, &[bench.data.storage(), textures.into_iter().collect()]);
        });
    });
}

#[test]
fn a_layout_with_another_type_of_descriptor() {
    let words = ["as a STORAGE_BUFFER, but the layout makes it a UNIFORM_BUFFER"];
    expect_after("wrong-descriptor-type", &words, "data[i] = 0;", |bench| {
        bench.set = bench.gpu.set(&[bench.data.uniform()]);
    });
}

#[test]
fn a_descriptor_written_as_another_type() {
    let words = ["as a STORAGE_IMAGE, but it was written as a SAMPLED_IMAGE"];
    expect_after("wrong-descriptor-type", &words, "imageStore(canvas, ivec2(0), uvec4(0));", |bench| {
        bench.bindings[2] = texture(bench.gpu, c"sampled").bound_as(Type::SAMPLED_IMAGE);
        bench.gpu.rewrite(&bench.set, &bench.bindings);
    });
}

#[test]
fn a_device_address_past_a_buffer_and_the_other_lanes_still_write() {
    let words =
        ["test.glsl:12:", "(127, 0, 0) writes 4 bytes at device address 0x", "offset 512 from buffer \"particles\""];
    expect("bad-device-address", &words, |bench, has_bug| {
        let shift = u32::from(has_bug);
        bench.run(&source("", &format!("pointer.words[i + {shift}] = i + {shift};")), Lines::OpLine);
        assert_eq!(bench.data.read()[1..], Vec::from_iter(1..128));
    });
}

#[test]
fn a_wild_device_address_does_not_end_the_process() {
    let words = ["reads 4 bytes at device address 0x1230,"];
    expect_after("bad-device-address", &words, "data[i] = pointer.words[i];", |bench| bench.address = 0x1230);
}

#[test]
fn a_read_of_shared_memory_that_only_the_previous_workgroup_wrote() {
    let words = ["invocation (127, 0, 0) reads 4 bytes at offset 252 of shared \"tile\""];
    let twins = ["data[i] = tile[l];", "data[i] = tile[l % 63] + zeroed[l];"];
    assert_eq!(expect_in_code("unwritten-shared-memory", &words, "if (i != 127) tile[l] = i; barrier();", twins), 1);
}

#[test]
fn a_read_that_races_with_a_neighbours_write() {
    let words = ["invocation (0, 0, 0) reads 4 bytes at offset 4", "invocation (1, 0, 0) writes at test.glsl:11"];
    let twins = ["data[i] = tile[l ^ 1];", "barrier(); data[i] = tile[l ^ 1];"];
    expect_in_code("shared-memory-race", &words, "tile[l] = i;", twins);
}

#[test]
fn a_write_that_races_with_an_earlier_read() {
    let words = ["invocation (63, 0, 0) writes", "invocation (0, 0, 0) reads at test.glsl:11"];
    let twins = ["if (l == 63) zeroed[0] = 1;", "barrier(); if (l == 63) zeroed[0] = 1;"];
    expect_in_code("shared-memory-race", &words, "data[i] = zeroed[l];", twins);
}

#[test]
fn a_subgroup_barrier_orders_only_its_own_subgroup() {
    let twins = ["if (l >= 32) data[i] = tile[l - 32];", "data[i] = tile[l ^ 1];"];
    expect_in_code("shared-memory-race", &["(32, 0, 0) reads"], "tile[l] = i; subgroupBarrier();", twins);
}

#[test]
fn atomics_race_with_plain_accesses_but_not_with_each_other() {
    let twins = ["if (l == 63) data[i] = zeroed[0];", "barrier(); data[i] = zeroed[0];"];
    expect_in_code("shared-memory-race", &["atomically accesses at test.glsl:11"], "atomicAdd(zeroed[0], 1);", twins);
}

#[test]
fn a_barrier_that_one_invocation_skips() {
    let words = ["invocation (21, 0, 0) does not reach the barrier"];
    expect_in_code("divergent-barrier", &words, "", ["if (l != 21) barrier();", "if (i < 64) barrier();"]);
}

#[test]
fn a_barrier_after_half_of_the_workgroup_has_returned() {
    let twins = ["if (l >= 32) return; barrier();", "barrier(); if (l >= 32) return;"];
    expect_in_code("divergent-barrier", &["(32, 0, 0) does not reach", "(0, 0, 0) waits"], "", twins);
}

#[test]
fn halves_of_a_workgroup_that_wait_at_different_barriers() {
    let twins = ["if (l >= 32) barrier();", "if (l >= 64) barrier();"];
    expect("divergent-barrier", &["test.glsl:12:", "(0, 0, 0) does not reach"], |bench, has_bug| {
        let first = if has_bug { "if (l < 32) barrier();" } else { "if (l < 64) barrier();" };
        bench.run(&source(first, twins[usize::from(!has_bug)]), Lines::OpLine);
    });
}

/// Draws the triangle of pixels with `x + y < 31`, whose quads along the diagonal have helper invocations.
fn draw(bench: &Bench, vertex: &str, fragment: &str) {
    let block = "layout(binding = 0) readonly buffer Data { uint data[]; };";
    let corner = "vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 1.97 - 1";
    let vertex = format!("{block} void main() {{ gl_Position = vec4({corner}, 0, {vertex}); }}");
    let fragment = format!(
        "{block} layout(location = 0) out vec4 color;
        void main() {{ uvec2 at = uvec2(gl_FragCoord); color = vec4({fragment}); }}"
    );
    let [vertex, fragment] =
        [(VERTEX, vertex), (FRAGMENT, fragment)].map(|(stage, source)| spirv_with_lines(stage, &source, Lines::OpLine));
    let (gpu, target) = (bench.gpu, bench.gpu.target());
    let pipeline = gpu.try_graphics(bench.set.layout, &vertex, &fragment).unwrap();
    target.render(gpu, |commands| {
        commands.bind(&pipeline);
        commands.bind_set(&pipeline, &bench.set);
        vulkan!(gpu.cmd_draw(commands.handle, 3, 1, 0, 0));
    });
}

#[test]
fn a_vertex_is_named_by_its_index() {
    expect("out-of-range", &["test.glsl:1: vertex 2 of instance 0", "Vertex shader"], |bench, has_bug| {
        draw(bench, &format!("data[gl_VertexIndex + {}]", 125 + u32::from(has_bug)), "1")
    });
}

#[test]
fn a_fragment_is_named_by_its_pixel_and_helper_invocations_draw_no_report() {
    expect("out-of-range", &["test.glsl:2: fragment (7, 9)", "Fragment shader"], |bench, has_bug| {
        draw(bench, "1", if has_bug { "data[at == uvec2(7, 9) ? 128 : 0]" } else { "data[97 + at.x + at.y]" })
    });
}

#[test]
fn a_correct_scene_is_silent_and_gives_the_same_pixels_from_routines_of_its_own() {
    let cache = temporary_directory();
    let process = child(scene::alone).env("VKILN_CACHE_DIR", cache.path());
    let (plain, (checked, findings)) = (process.run(""), findings(&process, ""));
    assert_eq!((&checked.stderr[..], findings.len()), ("", 0));
    assert!(checked.output == plain.output);
    assert!(checked.compiled() >= 3, "the unchecked routines were taken from the cache");
}

#[test]
fn messengers_hear_findings_of_their_severity_while_they_live_and_nothing_is_checked_unasked() {
    let process = child(|_| {
        let gpu = Gpu::debugged();
        let bench = Bench::new(&gpu);
        gpu.listen(Severity::WARNING);
        gpu.scope(|| {
            gpu.listen(Severity::ERROR);
            bench.run(&source("", "data[i + 1] = 0;"), Lines::OpLine);
        });
        bench.run(&source("", "data[i + 2] = 0;"), Lines::OpLine);
        let heard = HEARD.lock().unwrap();
        heard
            .iter()
            .filter(|message| message.1.starts_with("vkiln"))
            .flat_map(|(_, id, text)| format!("{id} {text}\n").into_bytes())
            .collect()
    });
    let (outcome, findings) = findings(&process, "");
    let message = findings[0]["message"].as_str().unwrap();
    assert_eq!(str::from_utf8(&outcome.output).unwrap(), format!("vkiln-out-of-range out-of-range: {message}\n"));
    outcome.expect_message(&["2 times in all", findings[1]["message"].as_str().unwrap()]);
    let unchecked = process.run("");
    assert_eq!((unchecked.output.len(), &unchecked.stderr[..]), (0, ""));
}

#[test]
fn debug_printf_needs_no_layer_and_no_setting() {
    let process = child(|_| {
        let gpu = Gpu::debugged();
        gpu.listen(Severity::INFO);
        let first = r#"if (i == 5 || i == 9) debugPrintfEXT("%u: %d %#06x %-3u| %.2f %v2f %e %g 100%% %s\n", i, -int(i), 255, 7, float16_t(1.5), vec2(i, -0.25), 1234.5, 0.0001);"#;
        let second = r#"if (i == 9) debugPrintfEXT("%lu %lx %v4u %v4u %v4u %v4i %f", 1ul << 40, 1ul << 40, uvec4(1), uvec4(2), uvec4(3), ivec4(-4));"#;
        Bench::new(&gpu).run(&source(first, second), Lines::OpLine);
        let heard = HEARD.lock().unwrap();
        heard
            .iter()
            .filter(|message| message.1.contains("DEBUG-PRINTF"))
            .flat_map(|message| format!("vkiln: {}\n", message.2).into_bytes())
            .collect()
    });
    let expected = "\
        vkiln: 5: -5 0x00ff 7  | 1.50 5.000000, -0.250000 1.234500e+03 0.0001 100% %s\n\
        vkiln: 9: -9 0x00ff 7  | 1.50 9.000000, -0.250000 1.234500e+03 0.0001 100% %s\n\
        vkiln: 1099511627776 10000000000 1, 1, 1, 1 2, 2, 2, 2 3, 3, 3, 3 -4, -4, -4, -4 %f\n";
    let outcome = process.run("");
    assert_eq!((&outcome.stderr[..], str::from_utf8(&outcome.output).unwrap()), (expected, expected));
}

#[test]
fn a_time_limit_names_the_pipeline_and_stops_it_before_the_wait_returns() {
    let process = child(|_| {
        let gpu = Gpu::debugged();
        let flags = gpu.buffer(&[0u32; 2]);
        let set = gpu.set(&[flags.storage()]);
        let spin = "layout(binding = 0) coherent buffer Flags { uint stop, turns; }; void main() { while (stop == 0) turns++; }";
        let pipeline = gpu.compute(set.layout, spin);
        gpu.name(pipeline.handle, c"spinner");
        let commands = gpu.record(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1]));
        assert_eq!(gpu.wait(gpu.submit(commands)), Err(vk::Result::ERROR_DEVICE_LOST));
        let turns = flags.read();
        std::thread::sleep(std::time::Duration::from_millis(50));
        assert_eq!(flags.read(), turns, "the shader outlived the wait");
        vec![]
    });
    process.env("VKILN_TIMEOUT", "1").run("").expect_message(&["VKILN_TIMEOUT", "pipeline \"spinner\""]);
}

#[test]
fn the_command_fails_if_and_only_if_there_are_findings() {
    let process = child(|shift| {
        Bench::new(&Gpu::debugged()).run(&source("", &format!("data[i + {}] = 0;", shift[0])), Lines::OpLine);
        vec![]
    });
    let mut command = to_start(env!("CARGO_BIN_EXE_vkiln"));
    command.extend(["run", "--check", "--"].map(Into::into));
    let process = process.under(&command);
    assert_eq!(process.run([0]).stderr, "");
    let failed = process.run_to_status([1], 1);
    assert!(failed.stderr.ends_with("vkiln: the sanitizer made 1 finding\n"), "{}", failed.stderr);
}
