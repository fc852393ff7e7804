//! The kind `non-finite`: each planted NaN or infinity is reported at the line that made it, and its twin is silent.

use crate::harness::*;

/// The test's own three lines are 10, 11 and 12. Element 5 of `data` is 0, and the others are positive.
fn source(lines: [&str; 3]) -> String {
    format!(
        "layout(local_size_x = 16) in;
        layout(binding = 0) buffer Data {{ float data[]; }};
        layout(binding = 1) buffer Bits {{ uint bits[]; }};
        layout(binding = 2, r32f) uniform image2D canvas;
        struct Hit {{ float distance; vec3 normal; }};
        float twice(float x) {{ if (x == 7) return 0; return 2 * x; }}
        void main() {{
            uint i = gl_LocalInvocationIndex;
            float x = data[i];
            {}
        }}",
        lines.join("\n")
    )
}

fn dispatch(source: &[u8]) -> Vec<u8> {
    let gpu = Gpu::new();
    let data = gpu.buffer(&std::array::from_fn::<f32, 16, _>(|i| i.abs_diff(5) as f32));
    let canvas = gpu.image(image_2d(vk::Format::R32_SFLOAT, 16, 1));
    let set = gpu.set(&[data.storage(), gpu.buffer(&[0u32; 16]).storage(), canvas.storage()]);
    let code = spirv_with_lines(COMPUTE, str::from_utf8(source).unwrap(), Lines::OpLine);
    let pipeline = gpu.try_compute(set.layout, &code, Default::default()).unwrap();
    // The second dispatch reads what the first has written.
    for _ in 0..2 {
        gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    }
    bytes(&data.read())
}

fn findings(outcome: &Outcome) -> Vec<&str> {
    outcome.stderr.lines().filter(|line| line.starts_with("vkiln: non-finite")).collect()
}

/// `BUG` in the lines stands for the first of the two pieces of code, and in the twin for the second.
#[track_caller]
fn expect(lines: [&str; 3], [wrong, right]: [&str; 2], words: &[&str]) {
    let process = child(dispatch).env("VKILN_CHECK", "non-finite");
    let twin = process.run(source(lines).replace("BUG", right));
    assert_eq!(twin.stderr, "");
    let outcome = process.run(source(lines).replace("BUG", wrong));
    outcome.expect_message(words);
    assert_eq!(findings(&outcome).len(), 1, "{}", outcome.stderr);
}

#[test]
fn a_division_by_zero_is_followed_through_a_call_and_a_loop() {
    let lines = ["float y = 1 / BUG;", "for (uint k = 0; k < i; k++) y = twice(y) - y;", "data[i] = y * y + 1;"];
    let words = ["test.glsl:10: invocation (5, 0, 0)", "with OpFDiv", "writes a NaN to \"Data\"", "at test.glsl:12"];
    expect(lines, ["x", "(x + 1)"], &words);
}

#[test]
fn an_infinity_that_never_leaves_takes_no_blame() {
    let lines = [
        "Hit hit; hit.normal = normalize(vec3(BUG)); float other = 1 / x;",
        "hit.distance = other;",
        "data[i] = min(hit.distance, 9) + hit.normal.y;",
    ];
    expect(lines, ["x", "x + 1"], &["test.glsl:10:", "with Normalize", "writes a NaN"]);
}

#[test]
fn a_choice_and_an_indexed_array_keep_the_maker() {
    let lines = [
        "float own[40], unused = log(x);",
        "own[i * 2] = x > 0 ? unused : sqrt(BUG);",
        "imageStore(canvas, ivec2(i, 0), vec4(own[i * 2]));",
    ];
    expect(lines, ["x - 1", "x"], &["test.glsl:11:", "with Sqrt", "writes a NaN to \"canvas\""]);
}

#[test]
fn a_half_that_overflows_is_found_in_the_bits_of_a_float() {
    let lines = ["float16_t small = float16_t(x * BUG);", "float wide = small;", "bits[i] = floatBitsToUint(wide);"];
    expect(lines, ["7000", "6000"], &["test.glsl:10: invocation (15, 0, 0)", "with OpFConvert", "writes an infinity"]);
}

#[test]
fn integers_may_be_kept_in_floats_but_an_infinite_constant_is_reported() {
    let lines = ["data[i] = uintBitsToFloat(~bits[i]);", "data[i] = BUG;", ""];
    expect(lines, ["1.0 / 0.0", "1"], &["test.glsl:11:", "uses a constant that is not finite"]);
}

#[test]
fn the_check_runs_only_by_its_name_and_changes_no_result() {
    let process = child(dispatch);
    let shader = source(["float y = 1 / x;", "if (i > 3) y = y * x + y;", "data[i] = y;"]);
    let [checked, unchecked] = ["non-finite", "all"].map(|kinds| process.env("VKILN_CHECK", kinds).run(&shader));
    assert_eq!([findings(&checked).len(), findings(&unchecked).len()], [1, 0]);
    assert_eq!(checked.output, unchecked.output);
}

#[test]
fn a_fragment_counts_unless_it_is_discarded_or_has_no_attachment() {
    const VERTICES: &str =
        "void main() { gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, gl_VertexIndex % 2 * 4 - 1, 0, 1); }";
    let process = child(|last_line| {
        let gpu = Gpu::new();
        let fragment = format!(
            "layout(location = 0) out vec4 color;
            layout(location = 1) out vec4 unattached;
            void main() {{
                unattached = vec4(1 / (gl_FragCoord.x - 0.5));
                color = vec4(1, 1, inversesqrt(distance(gl_FragCoord.xy, vec2(2.5, 3.5))), 1);
                {}
            }}",
            str::from_utf8(last_line).unwrap()
        );
        let fragment = spirv_with_lines(FRAGMENT, &fragment, Lines::NonSemantic);
        let pipeline = gpu.try_graphics(gpu.layout(&[]), &spirv(VERTEX, VERTICES), &fragment).unwrap();
        gpu.target().render(&gpu, |commands| {
            commands.bind(&pipeline);
            vulkan!(gpu.cmd_draw(commands.handle, 3, 1, 0, 0));
        });
        vec![]
    });
    let process = process.env("VKILN_CHECK", "non-finite");
    assert_eq!(process.run("if (color.z > 9) discard;").stderr, "");
    let outcome = process.run("");
    outcome.expect_message(&["test.glsl:5: fragment (2, 3)", "InverseSqrt", "an infinity in its output \"color\""]);
    assert_eq!(findings(&outcome).len(), 1, "{}", outcome.stderr);
}

#[test]
fn without_lines_a_finding_lists_the_instruction_among_its_neighbours() {
    let process = child(|_| bytes(&Kernel::new("float", "return 3 / x + 2;").run(&Gpu::new(), &[0f32])));
    let stderr = process.env("VKILN_CHECK", "non-finite").run("").stderr;
    let listing: Vec<&str> = stderr.lines().skip(1).collect();
    let marked = listing.iter().position(|line| line.starts_with("vkiln:   >")).unwrap_or_else(|| panic!("{stderr}"));
    for (line, words) in
        [(marked - 1, ["OpLoad", "(x)"]), (marked, ["OpFDiv", "(3.0)"]), (marked + 1, ["OpFAdd", "(2.0)"])]
    {
        assert!(words.iter().all(|word| listing[line].contains(word)), "{stderr}");
    }
}
