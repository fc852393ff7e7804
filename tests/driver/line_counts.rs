//! `VKILN_COVERAGE`: shaders with known counts give exactly those, in lcov's format and on the report page.

use crate::harness::*;
use std::fs;
use std::path::Path;

const SHADER: &str = "layout(local_size_x = 20) in;
    layout(binding = 0) buffer Data { uint data[]; };
    uint halved(uint x) {
        return x / 2; }
    void main() {
        uint i = gl_GlobalInvocationID.x, sum = 0;
        for (uint k = 0; k < i % 4; k++) {
            sum += halved(k);
            if (k == 1)
                break;
        }
        switch (i % 5) {
            case 0: sum += 1;
            case 1: sum += 2; break;
            default: sum += halved(3); }
        if (i > 99)
            sum = i < 200 ? data[1] : data[2];
        for (int k = 0; k < 3; k++)
            sum *= 3;
        data[i] = sum; }";

/// For 40 invocations. The loop takes 0, 1, 2 and 2 turns, and half of the invocations leave it by its `break`.
#[rustfmt::skip]
const LINES: [(u32, u64); 15] = [
    (4, 74), (6, 40), (7, 70), (8, 50), (9, 50), (10, 20), (12, 40), (13, 8), (14, 16), (15, 24), (16, 40), (17, 0),
    (18, 160), (19, 120), (20, 40),
];
const BRANCHES: [(u32, &[u64]); 6] =
    [(7, &[50, 20]), (9, &[20, 30]), (12, &[24, 8, 8]), (16, &[0, 40]), (17, &[0, 0]), (18, &[120, 40])];

fn dispatch(input: &[u8]) -> Vec<u8> {
    let gpu = Gpu::new();
    let data = gpu.buffer(&[0u32; 40]);
    let set = gpu.set(&[data.storage()]);
    let code = spirv_with_lines(COMPUTE, SHADER, if input == b"OpLine" { Lines::OpLine } else { Lines::NonSemantic });
    let pipeline = gpu.try_compute(set.layout, &code, Default::default()).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [2, 1, 1]));
    let results = bytes(&data.read());
    if input == b"no destruction" {
        std::mem::forget(gpu);
    }
    results
}

/// The records of one kind, without the kind.
fn records(file: &Path, kind: &str) -> Vec<String> {
    fs::read_to_string(file).unwrap().lines().filter_map(|line| line.strip_prefix(kind)).map(String::from).collect()
}

#[track_caller]
fn expect_counts(file: &Path, runs: u64) {
    // Some kinds of debug information give the head of a function code of its own.
    let mut lines = records(file, "DA:");
    lines.retain(|line| !line.starts_with("3,") && !line.starts_with("5,"));
    assert_eq!(lines, LINES.map(|(line, count)| format!("{line},{}", count * runs)));
    let mut expected = Vec::new();
    for (line, ways) in BRANCHES {
        for (way, taken) in ways.iter().enumerate() {
            let taken = if ways == [0, 0] { "-".into() } else { (taken * runs).to_string() };
            expected.push(format!("{line},0,{way},{taken}"));
        }
    }
    assert_eq!(records(file, "BRDA:"), expected);
}

#[test]
fn lines_and_branches_are_counted_by_invocation_and_summed_over_processes() {
    let process = child(dispatch);
    let directory = temporary_directory();
    let file = directory.path().join("new/shaders.info");
    // Routines that count must not be confused with the ones in this cache that do not.
    let process = process.env("VKILN_CACHE_DIR", directory.path().join("cache"));
    let results = process.run("OpLine").output;
    let process = process.env("VKILN_COVERAGE", &file);
    assert_eq!(process.run("OpLine").output, results);
    expect_counts(&file, 1);
    let source_saved_at = || fs::metadata(&records(&file, "SF:")[0]).unwrap().modified().unwrap();
    let first_saved_at = source_saved_at();
    std::thread::scope(|scope| {
        scope.spawn(|| process.run("OpLine"));
        scope.spawn(|| process.env("VKILN_TIER", "cranelift").run("NonSemantic"));
        scope.spawn(|| process.env("VKILN_CHECK", "1").env("VKILN_THREADS", "3").run("no destruction"));
    });
    expect_counts(&file, 4);
    assert_eq!([records(&file, "SF:").len(), records(&file, "end_of_record").len()], [1, 1]);
    assert_eq!(source_saved_at(), first_saved_at, "a source that others may have open is left alone");
}

#[test]
fn the_page_and_genhtml_show_the_source_that_the_module_carries() {
    let process = child(dispatch);
    let directory = temporary_directory();
    let [file, report, html] = ["shaders.info", "report.html", "html"].map(|name| directory.path().join(name));
    process.env("VKILN_COVERAGE", &file).env("VKILN_REPORT", &report).run("OpLine");
    let source = fs::read_to_string(&records(&file, "SF:")[0]).unwrap();
    assert_eq!(source.trim_end(), SHADER);

    let page = fs::read_to_string(report).unwrap();
    let row = |code: &str| page.lines().find(|row| row.contains(code)).unwrap_or_else(|| panic!("{code} in {page}"));
    assert!(row("k &lt; i % 4").contains("<td>70<td>") && row("k &lt; i % 4").contains("50 : 20<td class=diverged>"));
    assert!(row("k &lt; 3").contains("120 : 40<td><td"), "all lanes take the same turns");
    assert!(row("sum = i &lt; 200").contains("<td class=missed>0"));

    // The program is for Linux.
    if cfg!(unix) {
        let mut genhtml = std::process::Command::new("genhtml");
        let output =
            genhtml.arg("--branch-coverage").arg(&file).arg("-o").arg(&html).output().expect("lcov is installed");
        let summary = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && summary.contains("(10 of 13 branches)"), "{output:?}");
    }
}

#[test]
fn helper_invocations_and_discarded_fragments_are_not_counted() {
    const VERTICES: &str =
        "void main() { gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, gl_VertexIndex % 2 * 4 - 1, 0, 1); }";
    const FRAGMENTS: &str = "layout(location = 0) out vec4 color;
        void clip() { if (gl_FragCoord.x < 1) discard; }
        void main() {
            clip();
            color = dFdx(gl_FragCoord);
            if (gl_FragCoord.y < 2) demote;
            color += 1; }";
    let process = child(|_| {
        let gpu = Gpu::new();
        let fragment = spirv_with_lines(FRAGMENT, FRAGMENTS, Lines::OpLine);
        let pipeline = gpu.try_graphics(gpu.layout(&[]), &spirv(VERTEX, VERTICES), &fragment).unwrap();
        gpu.target().render(&gpu, |commands| {
            commands.bind(&pipeline);
            let scissor = vk::Rect2D { extent: vk::Extent2D { width: 5, height: 3 }, ..Default::default() };
            vulkan!(gpu.cmd_set_scissor(commands.handle, 0, &[scissor]));
            vulkan!(gpu.cmd_draw(commands.handle, 3, 1, 0, 0));
        });
        vec![]
    });
    let directory = temporary_directory();
    let file = directory.path().join("shaders.info");
    process.env("VKILN_COVERAGE", &file).run("");
    assert_eq!(records(&file, "DA:"), ["2,15", "4,15", "5,12", "6,12", "7,4"]);
}
