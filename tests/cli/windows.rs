//! The command on Windows, in an elevated process, as on a hosted runner and under Wine.
//!
//! These tests register the driver for the whole machine for a moment, so they take turns.

use crate::user::*;
use std::sync::{Mutex, MutexGuard};

const LIST_DRIVERS: [&str; 3] = ["reg", "query", r"HKLM\SOFTWARE\Khronos\Vulkan\Drivers"];

fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// The manifests of vkiln that the loader would read.
fn registered() -> Vec<PathBuf> {
    let Ok(key) = windows_registry::LOCAL_MACHINE.open(LIST_DRIVERS[2].trim_start_matches(r"HKLM\")) else {
        return vec![];
    };
    key.values().unwrap().map(|(name, _)| PathBuf::from(name)).filter(|path| path.ends_with("vkiln_icd.json")).collect()
}

fn run(user: &User, flags: &[&str], program: &[&str]) -> Command {
    user.vkiln(&[&["run"], flags, &["--"], program].concat())
}

fn findings(user: &User) -> Vec<String> {
    let report: Value = serde_json::from_slice(&user.vkiln(&["doctor", "--json"]).output().unwrap().stdout).unwrap();
    report["findings"].as_array().unwrap().iter().map(|finding| finding["id"].as_str().unwrap().into()).collect()
}

#[test]
fn installing_registers_the_driver_until_it_is_uninstalled() {
    let _turn = turn();
    let user = User::new();
    assert!(findings(&user).contains(&"not-registered".into()));
    user.vkiln(&["env"]).fails(1, "run `vkiln install` first");

    user.vkiln(&["install", "--prefix", "prefix"]).text();
    let [manifest] = &registered()[..] else { panic!("{:?}", registered()) };
    assert!(library_of(manifest).ends_with(r"prefix\lib\vkiln\vkiln.dll") && library_of(manifest).is_file());
    let found = findings(&user);
    assert!(["driver", "manifest", "elevated", "routine"].iter().all(|&id| found.contains(&id.into())), "{found:?}");
    expect_parts(
        &user.vkiln(&["env", "--shell", "powershell", "--threads", "3"]).text(),
        &["$env:VKILN_THREADS = '3'"],
    );
    let listed = run(&user, &[], &LIST_DRIVERS).ends_with_status(0).stdout;
    assert!(!String::from_utf8_lossy(&listed).contains("vkiln-running"), "it is not registered twice");

    user.vkiln(&["uninstall", "--prefix", "prefix"]).text();
    assert_eq!(registered(), Vec::<PathBuf>::new());
    assert!(!user.path("prefix").exists());
}

/// A program that goes on until its input is closed.
fn start_waiting(user: &User) -> std::process::Child {
    start(run(user, &[], &["cmd", "/c", "echo ready& set /p line="]).stdin(std::process::Stdio::piped())).0
}

#[test]
fn the_driver_is_registered_until_the_last_run_ends() {
    let _turn = turn();
    let user = User::new();
    let mut first = start_waiting(&user);
    let [manifest] = &registered()[..] else { panic!("{:?}", registered()) };
    assert!(!manifest.starts_with(user.path("")), "the user's own files are not registered");
    let library = library_of(manifest);
    assert!(library.is_file());
    let mut second = start_waiting(&user);
    first.wait().unwrap();
    assert_eq!(registered().len(), 1);
    second.wait().unwrap();
    assert!(registered().is_empty() && !library.exists());
}

#[test]
fn a_killed_run_takes_its_program_along_and_uninstalling_clears_up() {
    let _turn = turn();
    let user = User::new();
    let mut command = start_waiting(&user);
    let _still_open = command.stdin.take();
    command.kill().unwrap();
    // This reads until the program, which has the same output, has ended too.
    command.wait_with_output().unwrap();
    assert_eq!(registered().len(), 1);
    user.vkiln(&["uninstall", "--prefix", "prefix"]).text();
    assert_eq!(registered(), Vec::<PathBuf>::new());
}

#[test]
fn run_finds_scripts_and_passes_on_all_of_a_status() {
    let _turn = turn();
    let user = User::new();
    write(&user.path("fail.cmd"), "@exit 768\r\n");
    run(&user, &[], &[r".\fail"]).ends_with_status(768);
    run(&user, &["--require-use"], &[r".\fail"]).fails(768, "no process made a device");
    run(&user, &[], &["no-such-program"]).fails(127, "cannot run no-such-program");
    run(&user, &["--opengl"], &["cmd"]).fails(1, "--opengl needs Mesa");
}

#[test]
fn the_demo_runs_and_its_report_has_the_status() {
    let _turn = turn();
    let user = User::new();
    let demo = [VKILN, "demo", "--size", "64x36", "--out", "demo.png"];
    run(&user, &["--require-use", "--report", "report.html"], &demo).text();
    expect_parts(&user.read("report.html"), &["Exit status 0", "Routines compiled"]);
    assert!(user.vkiln(&["cache", "--json"]).json()["routines"].as_u64().unwrap() > 0);
    user.vkiln(&["cache", "clear"]).text();
    assert_eq!(names_in(&user.home.join(r".cache\vkiln\routines")), [""; 0]);
}

#[test]
#[cfg(feature = "embedded-library")]
fn the_executable_alone_unpacks_its_library_and_draws() {
    let user = User::without_the_build_tree();
    let library = library_of(&user.manifest());
    assert!(library.starts_with(user.home.join(r".cache\vkiln\drivers")), "{library:?}");
    let built = Path::new(VKILN).with_file_name(r"deps\vkiln.dll");
    assert!(fs::read(library).unwrap() == fs::read(built).unwrap());
    user.vkiln(&["demo", "--size", "64x36", "--out", "demo.png"]).text();
    assert!(fs::read(user.path("demo.png")).unwrap().starts_with(b"\x89PNG"));
}
