//! The settings around the checks: the choice of kinds, suppressions, and saved modules.

use super::rig::*;
use crate::harness::*;
use serde_json::Value;

/// Has a race on line 10, leaves a buffer on line 11 and a local array on line 12, and then lacks a barrier.
fn faulty(_: &[u8]) -> Vec<u8> {
    let gpu = Gpu::debugged();
    let rig = Rig::new(&gpu);
    rig.run(|commands| {
        let code = "data[0] = i;\nother[i + 200] = 1;\nuint own[2] = {1, 2}; fresh[i] = own[i];";
        rig.labelled(commands, c"step", || rig.dispatch(commands, 10, code));
        rig.fill(commands, rig.data, 0);
    });
    vec![]
}

fn findings(process: &Child) -> Vec<Value> {
    let directory = temporary_directory();
    let file = directory.path().join("findings");
    process.env("VKILN_CHECK_FILE", &file).run("");
    std::fs::read_to_string(file).unwrap_or_default().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn kinds(process: &Child) -> String {
    let mut kinds: Vec<_> =
        findings(process).iter().map(|finding| finding["kind"].as_str().unwrap().to_owned()).collect();
    kinds.sort();
    kinds.join(" ")
}

#[test]
fn only_the_kinds_that_are_asked_for_are_reported() {
    let process = child(faulty);
    for (setting, expected) in [
        ("1", "out-of-range out-of-range"),
        ("ALL", "data-race missing-barrier out-of-range out-of-range"),
        (" Missing-Barrier, data-race,\r", "data-race missing-barrier"),
        ("default,data-race", "data-race out-of-range out-of-range"),
    ] {
        assert_eq!(kinds(&process.env("VKILN_CHECK", setting)), expected, "{setting}");
    }
    process.env("VKILN_CHECK", "races").run("").expect_message(&["ignoring VKILN_CHECK", "all, default", "data-race"]);
}

#[test]
fn suppressions_go_by_site_message_or_robustness() {
    let process = child(faulty);
    let directory = temporary_directory();
    let file = directory.path().join("suppressions");
    let process = process.env("VKILN_CHECK", "all").env("VKILN_SUPPRESSIONS", &file);
    for (text, expected) in [
        ("\u{feff}# known\r\n\r\n Data-Race : test.glsl:10 \r\nout-of-range: @robust", "missing-barrier out-of-range"),
        ("*: *label \"step\"*", ""),
        (
            "data-race: test.glsl:1\nout-of-range: test.glsl:1*\nmissing-barrier: vkCmdFill* on buffer \"data\"",
            "data-race",
        ),
    ] {
        std::fs::write(&file, text).unwrap();
        assert_eq!(kinds(&process), expected, "{text}");
    }
    std::fs::write(&file, "data-race: *\nrace: *").unwrap();
    process.run("").expect_message(&["ignoring VKILN_SUPPRESSIONS", "suppressions:2: \"race\" is no kind"]);
}

#[test]
fn a_finding_has_its_line_and_its_module_is_saved() {
    let process = child(faulty);
    let directory = temporary_directory();
    let modules = directory.path().join("modules");
    let [finding] = &findings(&process.env("VKILN_CHECK", "data-race").env("VKILN_CHECK_MODULES", &modules))[..] else {
        panic!("not one finding")
    };
    assert_eq!([&finding["site"], &finding["file"]], ["test.glsl:10", "test.glsl"]);
    assert_eq!(finding["line"], 10);
    let saved = std::fs::read_dir(modules).unwrap().next().unwrap().unwrap().path();
    let name = format!("module {}", saved.file_stem().unwrap().display());
    assert!(finding["message"].as_str().unwrap().contains(&name), "{finding}");
    assert!(ash::util::read_spv(&mut std::fs::File::open(saved).unwrap()).is_ok());
}
