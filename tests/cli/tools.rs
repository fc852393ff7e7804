//! The cache, `info`, the demo and completions.

use crate::user::*;
use std::time::{Duration, SystemTime};

#[test]
fn the_cache_loses_its_oldest_routines_first_and_no_other_file() {
    let user = User::new();
    let directory = user.home.join(".cache/vkiln/routines");
    let routine = |age: u64| format!("{age:032x}.routine");
    for age in [2, 1, 3] {
        write(&directory.join(routine(age)), vec![0; 400_000]);
        let modified = SystemTime::now() - Duration::from_secs(60 * age);
        fs::File::options().write(true).open(directory.join(routine(age))).unwrap().set_modified(modified).unwrap();
    }
    for name in ["notes.routine", "notes.tmp", "vkiln-ledger", &format!("{:032x}.7.tmp", 9)] {
        write(&directory.join(name), "text");
    }
    assert_eq!(user.vkiln(&["cache", "--json"]).json()["bytes"], 1_200_000);
    assert_eq!(user.vkiln(&["cache", "prune", "--size", "1", "--json"]).json()["removed"], 1);
    assert!(!directory.join(routine(3)).exists());
    user.vkiln(&["cache", "clear"]).text();
    assert_eq!(names_in(&directory), ["notes.routine", "notes.tmp"]);
}

#[test]
fn info_shows_the_drivers_configuration() {
    let info = User::new().vkiln(&["info", "--json"]).env("VKILN_THREADS", "3").json();
    assert_eq!([&info["device"]["driver_name"], &info["workers"]], [&json!("vkiln"), &json!(3)]);
    assert!(info["cpu"].is_string());
}

#[cfg(unix)]
#[test]
fn the_demo_draws_the_same_scene_with_and_without_a_loader() {
    let user = User::new();
    let demo = |file: &str| user.vkiln(&["demo", "--size", "320x180", "--json", "--out", file]);
    assert_eq!(demo("loader.png").json()["loader"], true);
    write(&user.path("libvulkan.so.1"), "");
    assert_eq!(demo("direct.png").env("LD_LIBRARY_PATH", user.path("")).json()["loader"], false);
    let file = fs::read(user.path("loader.png")).unwrap();
    assert!(file == fs::read(user.path("direct.png")).unwrap());
    expect_the_demos_scene(file);
}

#[test]
fn the_demo_traces_paths_through_the_same_scene() {
    let user = User::new();
    let report =
        user.vkiln(&["demo", "--rays", "--paths", "2", "--size", "320x180", "--json", "--out", "rays.png"]).json();
    assert_eq!(report["paths"], 2);
    expect_the_demos_scene(fs::read(user.path("rays.png")).unwrap());
}

/// The file is a PNG of 320 by 180.
fn expect_the_demos_scene(file: Vec<u8>) {
    let mut pixels = vec![0; 320 * 180 * 3];
    png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap().next_frame(&mut pixels).unwrap();
    let at = |x: usize, y: usize| [0, 1, 2].map(|channel| i32::from(pixels[3 * (320 * y + x) + channel]));
    let (fire, oxblood, turquoise) = (at(168, 90), at(213, 112), at(276, 112));
    assert!(fire[0] > 230 && fire[1] > 180, "{fire:?}");
    assert!(oxblood[0] > oxblood[1] + 60, "{oxblood:?}");
    assert!(turquoise[2] > turquoise[0] + 60, "{turquoise:?}");
}

#[test]
fn the_commands_spirv_was_compiled_from_its_sources() {
    for (directory, included) in [("src/cli/demo/shaders", Some("common.glsl")), ("src/cli/doctor", None)] {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
        for name in names_in(&directory) {
            let Some(source) = name.strip_suffix(".spv") else { continue };
            let module = String::from_utf8_lossy(&fs::read(directory.join(&name)).unwrap()).into_owned();
            for source in included.into_iter().chain([source]) {
                let text = fs::read_to_string(directory.join(source)).unwrap() + "\0";
                assert!(module.contains(&text), "{name} is older than {source}: run src/cli/compile-shaders");
            }
        }
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "fish", "zsh"] {
        assert!(User::new().vkiln(&["completions", shell]).text().contains("subgroup-size"));
    }
}

#[cfg(unix)]
#[test]
fn the_environment_is_quoted_for_powershell() {
    let arguments = ["env", "--shell", "powershell", "--stats", "/it's \u{2019}$x"];
    let script = User::new().vkiln(&arguments).env("VK_ADD_DRIVER_FILES", "other.json").text();
    expect_parts(&script, &["$env:VKILN_STATS = '/it''s \u{2019}\u{2019}$x'\n", "$env:VK_ADD_DRIVER_FILES = $null\n"]);
}
