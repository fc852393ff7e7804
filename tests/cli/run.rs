//! `run` and `env`: the environment that they set, and how a program's end is passed on.

use crate::user::*;
use std::os::unix::process::ExitStatusExt;

#[test]
fn run_passes_on_how_the_program_ended() {
    let user = User::new();
    user.vkiln(&["run", "--", "sh", "-c", "exit 42"]).ends_with_status(42);
    assert_eq!(user.vkiln(&["run", "sh", "-c", "kill -TERM $$"]).status().unwrap().signal(), Some(libc::SIGTERM));
    user.vkiln(&["run", "--", "no-such-program"]).fails(127, "no-such-program");
    user.vkiln(&["run", "--", "/dev/null"]).fails(126, "/dev/null");
}

#[test]
fn run_selects_this_driver_alone_and_respects_the_users_choices() {
    let user = User::new();
    let mut run = user.vkiln(&["run", "--threads", "3", "--log", "error,ir", "--", "env"]);
    let seen = run
        .env("VK_LOADER_DRIVERS_DISABLE", "*")
        .env("VK_LOADER_DRIVER_ID_FILTER", "13")
        .env("GGML_VK_VISIBLE_DEVICES", "1")
        .text();
    let driver = format!("VK_DRIVER_FILES={}", user.manifest().display());
    for line in
        [&driver, "VKILN_THREADS=3", "VKILN_LOG=error,ir", "GGML_VK_VISIBLE_DEVICES=1", "LIBGL_ALWAYS_SOFTWARE=1"]
    {
        assert!(seen.lines().any(|it| it == line), "{line} is not in {seen}");
    }
    assert!(!seen.contains("VK_LOADER_") && !seen.contains("VKILN_CONFORMANCE_VERSION"));
    assert_eq!(seen.lines().filter(|line| line.starts_with("VKILN_")).count(), 2, "{seen}");
    assert!(!user.vkiln(&["run", "--no-client-settings", "env"]).text().contains("LIBGL"));
}

#[test]
fn run_names_the_device_to_mpv() {
    let user = User::new();
    std::os::unix::fs::symlink("/bin/echo", user.path("mpv")).unwrap();
    let info = user.vkiln(&["info", "--json"]).json();
    let expected = format!("--vulkan-device={} film.mkv\n", info["device"]["name"].as_str().unwrap());
    assert_eq!(user.vkiln(&["run", "--", "./mpv", "film.mkv"]).text(), expected);
}

#[test]
fn the_coverage_flag_starts_its_file_afresh_and_the_variable_adds_to_it() {
    let user = User::new();
    let lists = |source: &str| user.read("shaders.info").contains(source);
    write(&user.path("shaders.info"), "TN:\nSF:old.comp\nDA:1,2\nend_of_record\n");
    user.vkiln(&["run", "--"]).args(USES_VKILN).env("VKILN_COVERAGE", "shaders.info").ends_with_status(0);
    assert!(lists("probe.comp") && lists("old.comp"));
    user.vkiln(&["run", "--coverage", "shaders.info", "--"]).args(USES_VKILN).ends_with_status(0);
    assert!(lists("probe.comp") && !lists("old.comp"));
    user.vkiln(&["run", "--coverage", "shaders.info/x", "--", "true"]).fails(1, "shaders.info/x");
}

#[test]
fn bad_input_is_named() {
    let user = User::new();
    user.vkiln(&["run", "--tier", "fastest", "true"]).fails(2, "auto, cranelift, wide");
    user.vkiln(&["run", "--threads", "0", "true"]).fails(2, "--threads");
    user.vkiln(&["run", "--timeout", "nan", "true"]).fails(2, "positive number");
    user.vkiln(&["env", "--device-type", "quantum"]).fails(2, "integrated");
    user.vkiln(&["env", "--conformance-version", "1.4"]).fails(2, "four numbers");
    user.vkiln(&["demo", "--size", "0x0"]).fails(2, "16 to 4096");
    user.vkiln(&["demo", "--driver", "absent.json"]).fails(1, "absent.json");
    user.vkiln(&["cache", "prune"]).env("VKILN_CACHE_SIZE", "lots").fails(1, "VKILN_CACHE_SIZE");
    user.vkiln(&["install", "--prefix", "/dev/null"]).fails(1, "cannot write /dev/null/lib");
}

#[test]
fn flags_are_trimmed_and_take_any_letter_case() {
    let user = User::new();
    let flags = ["--tier", "CraneLift\r", "--log", " Perf, IR", "--log=info", "--threads", " 3\r", "--cache", "OFF "];
    let set = user.vkiln(&["env", "--json", "--stats", " /Stats.json\r", "--check"]).args(flags).json();
    let names = ["VKILN_TIER", "VKILN_LOG", "VKILN_THREADS", "VKILN_CACHE", "VKILN_STATS", "VKILN_CHECK"];
    assert_eq!(names.map(|name| &set[name]), ["cranelift", "perf,ir,info", "3", "off", "/Stats.json", "1"]);
    assert!(user.vkiln(&["env", "--shell", "Fish\r"]).text().starts_with("set -gx"));

    let untidy = [("VKILN_CACHE", "Off\r"), ("VKILN_CACHE_SIZE", " 2\r"), ("VKILN_CACHE_DIR", "Routines \r")];
    let cache = user.vkiln(&["cache", "--json"]).envs(untidy).json();
    assert_eq!(
        json!([cache["enabled"], cache["limit_bytes"], cache["directory"]]),
        json!([false, 2 << 20, "Routines"])
    );
    let finds = "echo {} >> \"$VKILN_CHECK_FILE\"";
    user.vkiln(&["run", "sh", "-c", finds]).env("VKILN_CHECK", " On\r").fails(1, "1 finding");
}

#[test]
fn env_keeps_a_value_intact_in_every_syntax() {
    let user = User::new();
    let value = format!("/{AWKWARD}");
    let env = |syntax| user.vkiln(&["env", "--stats", &value, syntax]);
    let script = env("--shell=sh").text() + "printf %s \"$VKILN_STATS\"";
    assert_eq!(user.program("sh").args(["-c", &script]).text(), value);
    assert_eq!(env("--json").json()["VKILN_STATS"], value);
    assert!(env("--shell=github").text().contains(&format!("VKILN_STATS<<VKILN_END_\n{value}\nVKILN_END_\n")));
    assert!(env("--shell=fish").text().contains(r#"set -gx VKILN_STATS '/it\'s "a" $(value) \\ `x`"#));
}

#[test]
fn run_records_where_it_was_started_and_refuses_a_bad_range() {
    let user = User::new();
    let flags = ["--capture", "it's here", "--capture-submissions", "1-", "--report", "r.html", "--trace", "t.json"];
    let program = ["sh", "-c", "cd \"$HOME\" && exec \"$0\" demo --size 64x36", VKILN];
    user.vkiln(&["run"]).args(flags).arg("--").args(program).ends_with_status(0);
    assert!(names_in(&user.path("it's here"))[0].starts_with("submission-"));
    assert!(fs::read_to_string(user.path("r.html")).unwrap().contains("data:image/png"));
    let trace: Value = serde_json::from_slice(&fs::read(user.path("t.json")).unwrap()).unwrap();
    assert!(trace["traceEvents"].as_array().unwrap().iter().any(|event| event["cat"] == "shaders"));
    for range in ["0", "3-2", "x"] {
        user.vkiln(&["run", "--capture-frames", range, "--", "true"]).fails(2, "expected a range");
    }
}

#[test]
fn every_flag_has_its_variable_in_the_manual() {
    let help = User::new().vkiln(&["run", "--help"]).text();
    let in_help: Vec<&str> = help.split(['[', ']']).filter(|part| part.starts_with("VKILN_")).collect();
    let manual = include_str!("../../docs/settings.md");
    let in_manual = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let in_manual: std::collections::BTreeSet<&str> = in_manual.filter(|name| name.starts_with("VKILN_")).collect();
    assert_eq!(in_manual, in_help.iter().copied().collect());
    for variable in in_help {
        expect_parts(&help, &[&variable.replace("VKILN_", "--").replace('_', "-").to_lowercase()]);
    }
}

#[test]
fn every_file_gets_its_folder() {
    let user = User::new();
    for flags in [&["--stats", "a/b/stats.json"][..], &["--check", "--check-file", "c/d/findings"]] {
        assert_eq!(user.vkiln(&["run"]).args(flags).args(USES_VKILN).messages(0), "");
    }
    assert!(user.read("a/b/stats.json").contains("\"dispatches\": 1"));
    assert_eq!(user.read("c/d/findings"), "");
}

#[test]
fn a_watched_program_gets_signals_and_ends_as_it_would_alone() {
    let user = User::new();
    let watched = |flag: &str, script: &str| user.vkiln(&["run", flag, "sh", "-c", script]);
    assert_eq!(watched("--trace=t.json", "kill -TERM $$").output().unwrap().status.signal(), Some(libc::SIGTERM));
    watched("--check", "kill -TERM $$").ends_with_status(128 + libc::SIGTERM);

    let waits = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done";
    let (mut child, _) = start(&mut watched("--require-use", waits));
    terminate(&child);
    assert_eq!(child.wait().unwrap().code(), Some(7));
    assert!(!names_in(&user.path("")).iter().any(|name| name.starts_with("vkiln-run-")));

    // The pipe closes only when the program is gone too.
    let (mut child, _) = start(&mut watched("--require-use", "echo ready; exec sleep 1000"));
    child.kill().unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(libc::SIGKILL));
}

#[test]
fn faults_on_demand_reach_the_program_and_the_demo_runs_on_a_discrete_device() {
    let user = User::new();
    let probe = |flags: &[&str]| user.vkiln(&[&["run"], flags, &USES_VKILN].concat());
    probe(&["--fail-allocation", "1"]).fails(1, "VKILN_FAIL_ALLOCATION refuses allocation 1");
    probe(&["--heap-size", "0"]).fails(1, "VKILN_HEAP_SIZE");
    probe(&["--lose-device", "1-"]).fails(1, "VKILN_LOSE_DEVICE chose submit 1");
    probe(&["--outdate-swapchain", "soon"]).fails(2, "like 5, 5-8 or 5-");
    assert_eq!(probe(&["--fail-allocation", "2", "--lose-device", "2"]).messages(0), "");
    user.vkiln(&["run", "--lose-device", "1", "true"]).fails(0, "despite --lose-device");

    let pictures = ["cpu", "discrete"].map(|kind| {
        user.vkiln(&["run", "--device-type", kind, VKILN, "demo", "--size", "32x18", "--out", kind]).text();
        std::fs::read(user.path(kind)).unwrap()
    });
    assert!(pictures[0] == pictures[1]);
}
