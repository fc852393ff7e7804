//! Captured pictures, the report page and the trace.

use crate::harness::*;
use crate::presenter::*;
use ash::ext;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::ffi::CString;
use std::fs;
use std::path::Path;

const AWKWARD: &str = "<script>alert(\"&'\\\")</script>";
const ESCAPED: &str = "&lt;script&gt;alert(&quot;&amp;&#39;\\&quot;)&lt;/script&gt;";

fn names_in(directory: &Path) -> Vec<String> {
    let names = directory.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

fn present_frames(count: &[u8]) -> Vec<u8> {
    let gpu = presenting_gpu();
    let presenter = Presenter::new(&gpu, headless_surface(&gpu), [256, 20], None);
    gpu.picture(Graphics::default(), &everywhere(RED));
    (1..=count[0]).for_each(|frame| presenter.show(frame).unwrap());
    Vec::new()
}

/// A labelled pass in which two named pipelines draw, and then a dispatch. It returns the picture.
fn named_scene(gpu: &Gpu) -> Vec<u8> {
    let (debug, target) = (ext::debug_utils::Device::new(&gpu.instance, gpu), gpu.target());
    let pipelines = [AWKWARD, "overlay"].map(|name| {
        let (pipeline, name) = (gpu.graphics(&target, Graphics::default()), CString::new(name).unwrap());
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(pipeline.handle).object_name(&name);
        vulkan!(debug.set_debug_utils_object_name(&info)).unwrap();
        pipeline
    });
    gpu.run(|commands| {
        let label = CString::new(format!("pass {AWKWARD}")).unwrap();
        vulkan!(
            debug.cmd_begin_debug_utils_label(commands.handle, &vk::DebugUtilsLabelEXT::default().label_name(&label))
        );
        commands.render(&target, |commands| {
            commands.draw(&pipelines[0], &everywhere(RED));
            commands.draw(&pipelines[0], &rectangle([0, 0, 8, 8], 0.5, GREEN));
            commands.draw(&pipelines[1], &rectangle([0, 0, 4, 4], 0.5, BLUE));
        });
        vulkan!(debug.cmd_end_debug_utils_label(commands.handle));
    });
    Kernel::new("uint", "return x + i;").expect(gpu, &[5u32; 64], |x, i| x + i as u32);
    bytes(&gpu.read::<Rgba>(&target.colors[0]).texels)
}

fn labelling_gpu() -> Gpu {
    Gpu::with(Options { debug_utils: true, ..Default::default() })
}

/// The text of each cell of each row in a section's table.
fn rows(page: &str, section: &str) -> Vec<Vec<String>> {
    let section = page.split(&format!("<section id={section}>")).nth(1).unwrap().split("</section>").next().unwrap();
    let cells = |row: &str| row.split("<td").skip(1).map(|cell| cell.split_once('>').unwrap().1.into()).collect();
    section.lines().filter(|line| line.starts_with("<tr><td")).map(cells).collect()
}

fn embedded_pictures(page: &str) -> Vec<Pixels<[u8; 3]>> {
    let data = page.split("data:image/png;base64,").skip(1).map(|rest| rest.split('"').next().unwrap());
    data.map(|data| decode_png(&BASE64_STANDARD.decode(data).unwrap())).collect()
}

#[test]
fn the_chosen_frames_are_captured_exactly() {
    let process = child(present_frames);
    let scratch = temporary_directory();
    for (range, frames) in [("", 1..=5), ("2", 2..=2), ("2-3", 2..=3), ("4-", 4..=5)] {
        // Windows allows no double quotation mark in a name.
        let new = if cfg!(windows) { "new" } else { "\"new\"" };
        let directory = scratch.path().join(format!("it's {new} ({range})"));
        process.env("VKILN_CAPTURE", &directory).env("VKILN_CAPTURE_FRAMES", range).run([5]);
        let expected: Vec<_> = frames.clone().map(|frame| format!("frame-{frame:06}.png")).collect();
        assert_eq!(names_in(&directory), expected);
        for (frame, name) in frames.zip(expected) {
            let texels = grid(256, 20, |x, y| pattern(frame, x, y));
            assert!(read_png(&directory.join(name)) == Pixels { width: 256, texels }, "frame {frame} differs");
        }
    }
    for range in ["0", "3-2", "-4", "x"] {
        process.env("VKILN_CAPTURE_FRAMES", range).run([1]).expect_message(&["ignoring VKILN_CAPTURE_FRAMES"]);
    }
}

#[test]
fn a_program_that_never_presents_has_its_colour_targets_captured() {
    use vk::Format;
    const FORMATS: [Format; 5] = [
        Format::B8G8R8A8_UNORM,
        Format::A2B10G10R10_UNORM_PACK32,
        Format::B10G11R11_UFLOAT_PACK32,
        Format::R16G16B16A16_SFLOAT,
        Format::R32G32B32A32_SFLOAT,
    ];
    let process = child(|_| {
        let gpu = Gpu::new();
        let image = |format| image_2d(format, SIZE, SIZE);
        let mut targets = FORMATS.map(|format| Target::of(gpu.image(image(format)))).to_vec();
        let samples = gpu.image(image(RGBA8).samples(vk::SampleCountFlags::TYPE_4));
        targets.extend([Target::of(samples), Target { resolve: Some(gpu.image(image(RGBA8))), ..Target::of(samples) }]);
        let vertices = rectangle([2, 4, 20, 10], 0.5, [255, 64, 0, 0]);
        targets.iter().for_each(|target| target.draw(&gpu, Graphics::default(), &vertices));
        Vec::new()
    });
    let (all, chosen) = (temporary_directory(), temporary_directory());
    process.env("VKILN_CAPTURE", all.path()).run("");
    let names = names_in(all.path());
    assert_eq!(names.len(), FORMATS.len() + 2, "{names:?}");
    for name in &names {
        read_png(&all.path().join(name))
            .expect(|x, y| if inside([2, 4, 20, 10], x, y) { [255, 64, 0] } else { [0; 3] });
    }
    let number = names[2].split('-').nth(1).unwrap();
    process.env("VKILN_CAPTURE", chosen.path()).env("VKILN_CAPTURE_SUBMISSIONS", number).run("");
    assert_eq!(names_in(chosen.path()), names[2..3]);
}

#[test]
fn the_report_has_pictures_times_and_findings_with_names_as_text() {
    let process = child(|_| named_scene(&labelling_gpu()));
    let scratch = temporary_directory();
    let (report, findings) = (scratch.path().join("report.html"), scratch.path().join("findings"));
    fs::write(
        &findings,
        format!("{}\n{{\"kind\":\"cut", json!({"kind": "race", "site": AWKWARD, "message": AWKWARD, "count": 3})),
    )
    .unwrap();
    let outcome = process.env("VKILN_REPORT", &report).env("VKILN_CHECK_FILE", &findings).run("");
    assert!(outcome.output == process.run("").output, "recording changes the picture");

    let page = fs::read_to_string(report).unwrap();
    assert!(!page.contains("<script") && !page.contains("http:") && !page.contains("https:"));
    assert_eq!(rows(&page, "findings"), [["race", ESCAPED, ESCAPED, "3"]]);
    let commands = |section, name: &str| {
        let row = rows(&page, section).into_iter().find(|row| row[0].starts_with(name));
        row.unwrap_or_else(|| panic!("no {name} in {:?}", rows(&page, section)))[2].clone()
    };
    assert_eq!([commands("passes", &format!("pass {ESCAPED}")), commands("passes", "Dispatches")], ["3", "1"]);
    assert_eq!([ESCAPED, "overlay: Vertex", "GLCompute"].map(|name| commands("shaders", name)), ["2", "1", "1"]);
    let variants = rows(&page, "compiles").iter().map(|row| row[1].parse::<u64>().unwrap()).sum::<u64>();
    assert_eq!(variants, outcome.compiled());
    let texels = outcome.output.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect();
    assert!(embedded_pictures(&page) == [Pixels { width: SIZE, texels }]);
}

/// Draws an 8 by 8 square of one value and a 4 by 4 square of another.
fn draw_two_values(gpu: &Gpu, format: vk::Format, values: [f32; 2]) {
    let target = Target::of(gpu.image(image_2d(format, SIZE, SIZE)));
    let [outer, inner] = values.map(|value| format!("uintBitsToFloat({}u)", value.to_bits()));
    let kind = if format == vk::Format::R32_UINT { "uvec4" } else { "vec4" };
    let source = format!(
        "layout(location = 0) out {kind} result;
         void main() {{ result = {kind}(max(gl_FragCoord.x, gl_FragCoord.y) < 4 ? {inner} : {outer}); }}"
    );
    target.draw(gpu, Graphics { fragment: &source, ..Default::default() }, &rectangle([0, 0, 8, 8], 0.5, RED));
}

#[test]
fn the_report_makes_every_kind_of_target_visible_and_folds_the_uniform_ones() {
    let process = child(|_| {
        let gpu = Gpu::new();
        draw_two_values(&gpu, vk::Format::R32_SFLOAT, [0.001, 0.002]);
        draw_two_values(&gpu, vk::Format::R32G32B32A32_SFLOAT, [100.0, 200.0]);
        draw_two_values(&gpu, vk::Format::R32_UINT, [1.0, 2.0]);
        draw_two_values(&gpu, vk::Format::R32_SFLOAT, [1.0, f32::INFINITY]);
        draw_two_values(&gpu, vk::Format::R32_UINT, [0.0, 0.0]);
        let target = gpu.target().with_depth_stencil(&gpu, vk::Format::D32_SFLOAT);
        let squares = [rectangle([0, 0, 8, 8], 0.251, CLEAR), rectangle([0, 0, 4, 4], 0.25, CLEAR)].concat();
        target.draw(&gpu, Graphics { depth_stencil: depth_test(vk::CompareOp::LESS), ..Default::default() }, &squares);
        Vec::new()
    });
    let scratch = temporary_directory();
    process.env("VKILN_REPORT", scratch.path().join("report.html")).run("");
    let page = fs::read_to_string(scratch.path().join("report.html")).unwrap();

    let pictures = embedded_pictures(&page);
    let background_outer_inner: Vec<_> = pictures.iter().map(|it| [it.at(9, 9), it.at(6, 6), it.at(1, 1)]).collect();
    let greys = |levels: [u8; 3]| levels.map(|level| [level; 3]);
    let (ramp, infinite) = (greys([0, 128, 255]), [[0; 3], [255; 3], [255, 0, 255]]);
    assert_eq!(background_outer_inner, [ramp, ramp, ramp, infinite, greys([255, 204, 0])]);
    for caption in ["Colour 0, R32_UINT, 32×32; black is 0 and white is 2<", "Depth, D32_SFLOAT, 32×32; black is 0.25 "]
    {
        assert!(page.contains(caption), "no {caption}");
    }
    let folded: Vec<_> = rows(&page, "pictures").into_iter().map(|row| row[1..3].join(": ")).collect();
    assert_eq!(folded, ["Colour 0, R32_UINT, 32×32: 0", "Colour 0, R8G8B8A8_UNORM, 32×32: 0, 0, 0, 0"]);
}

#[test]
fn the_report_opens_with_the_status_and_the_errors_without_the_command() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let info = vk::MemoryAllocateInfo::default().allocation_size(1 << 60);
        for _ in 0..2 {
            assert_eq!(vulkan!(gpu.allocate_memory(&info, None)), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        }
        Vec::new()
    });
    let scratch = temporary_directory();
    process.env("VKILN_REPORT", scratch.path().join("report.html")).run("");
    let page = fs::read_to_string(scratch.path().join("report.html")).unwrap();
    // Windows tells a library no status.
    let ending = if cfg!(windows) { "Exited, with a status" } else { "Exit status 0" };
    assert!(page.contains("--exact --nocapture</pre>") && page.contains(ending), "{page}");
    let errors = rows(&page, "outcome");
    assert!(errors.iter().any(|row| row == &["a call returned VK_ERROR_OUT_OF_DEVICE_MEMORY", "2"]), "{errors:?}");
}

#[test]
fn the_report_keeps_the_first_and_the_last_of_many_frames() {
    let process = child(present_frames);
    let scratch = temporary_directory();
    process.env("VKILN_REPORT", scratch.path().join("report.html")).run([30]);
    let pictures = embedded_pictures(&fs::read_to_string(scratch.path().join("report.html")).unwrap());
    let corners: Vec<_> = pictures.iter().map(|picture| picture.at(0, 0)).collect();
    assert_eq!(corners, (1..=12).chain(19..=30).map(|frame| pattern(frame, 0, 0)).collect::<Vec<_>>());
}

#[test]
fn the_trace_nests_shaders_in_passes_in_submissions_even_if_nothing_is_destroyed() {
    let process = child(|_| {
        named_scene(Box::leak(Box::new(labelling_gpu())));
        std::process::id().to_string().into()
    });
    let scratch = temporary_directory();
    let id = String::from_utf8(process.env("VKILN_TRACE", scratch.path().join("%p.json")).run("").output).unwrap();
    assert_eq!(names_in(scratch.path()), [format!("{id}.json")]);
    let trace: Value = serde_json::from_slice(&fs::read(scratch.path().join(format!("{id}.json"))).unwrap()).unwrap();
    let of_kind =
        |kind: &'static str| trace["traceEvents"].as_array().unwrap().iter().filter(move |it| it["cat"] == kind);
    let ends = |event: &Value| [0.0, event["dur"].as_f64().unwrap()].map(|time| event["ts"].as_f64().unwrap() + time);
    let holds = |outer: &Value, inner: &Value| {
        outer["tid"] == inner["tid"] && ends(outer)[0] <= ends(inner)[0] && ends(inner)[1] <= ends(outer)[1]
    };
    let pass = of_kind("pass").find(|pass| pass["name"] == format!("pass {AWKWARD}")).unwrap();
    assert_eq!(of_kind("submission").filter(|submission| holds(submission, pass)).count(), 1);
    let draws = of_kind("shaders").filter(|shaders| holds(pass, shaders)).map(|it| it["args"]["commands"].clone());
    assert_eq!(draws.collect::<Vec<_>>(), [2, 1]);
    assert!(of_kind("compile").count() >= 3);
}

#[test]
fn files_that_cannot_be_written_get_one_message_each() {
    let process = child(present_frames);
    let scratch = temporary_directory();
    fs::write(scratch.path().join("file"), "").unwrap();
    let settings = ["VKILN_CAPTURE", "VKILN_REPORT", "VKILN_TRACE"];
    let outcome =
        settings.iter().fold(process, |process, name| process.env(name, scratch.path().join("file/x"))).run([3]);
    for name in settings {
        assert_eq!(outcome.stderr.matches(&format!("cannot write {name}")).count(), 1, "{}", outcome.stderr);
    }
}
