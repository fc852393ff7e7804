//! A run that misses the driver or fails says so, on standard error and in the report.

use crate::user::*;

const MISS: &str = "no process made a device on vkiln";

#[test]
fn a_request_that_came_to_nothing_is_named_and_the_status_stays() {
    let user = User::new();
    for flag in ["--check", "--report=r.html", "--trace=t.json", "--capture=pictures", "--stats=s.json"] {
        let name = flag.split('=').next().unwrap();
        expect_parts(&user.vkiln(&["run", flag, "true"]).messages(0), &[MISS, name, "add --opengl"]);
    }
    user.vkiln(&["run", "sh", "-c", "exit 3"]).env("VKILN_TRACE", "t.json").fails(3, MISS);
    expect_parts(&user.read("r.html"), &["<pre>true</pre>", "Exit status 0", MISS]);
    assert_eq!(user.vkiln(&["run", "--threads", "1", "true"]).messages(0), "");
}

#[test]
fn require_use_fails_only_a_program_that_would_have_passed() {
    let user = User::new();
    let required = |program: &[&str]| user.vkiln(&[&["run", "--require-use", "--"], program].concat());
    required(&["true"]).fails(1, MISS);
    required(&["sh", "-c", "exit 3"]).fails(3, MISS);
    assert!(!required(&["no-such-program"]).messages(127).contains(MISS));
    assert_eq!(required(&USES_VKILN).messages(0), "");
    // Any process counts, even under a second `vkiln run`.
    assert_eq!(required(&["sh", "-c", "\"$@\"; true", "sh", VKILN, "run", "--check"]).args(USES_VKILN).messages(0), "");
}

#[test]
fn a_program_that_passes_over_the_device_gets_other_advice() {
    let messages = User::new().vkiln(&["run", "--require-use", VKILN, "info"]).messages(1);
    expect_parts(&messages, &[MISS, "--conformance-version", "--device-type"]);
}

#[test]
fn the_report_opens_with_the_whole_programs_end_and_every_process_s_errors() {
    let user = User::new();
    let script = "VKILN_TIMEOUT=1e-9 \"$0\" demo --size 64x36; \"$0\" doctor --probe; exit 5 # <b>";
    user.vkiln(&["run", "--report", "r.html", "sh", "-c", script, VKILN]).ends_with_status(5);
    let page = user.read("r.html");
    let opening = page.split("<section").nth(1).unwrap();
    expect_parts(
        opening,
        &["<pre>sh -c ", "exit 5 # &lt;b&gt;", "Exit status 5", "the device is lost", "VKILN_TIMEOUT"],
    );
    expect_parts(&page, &["Time by pass"]);
}

#[test]
fn a_crash_leaves_a_page_and_not_the_last_run_s() {
    let user = User::new();
    write(&user.path("r.html"), "the last run's");
    user.vkiln(&["run", "--check", "--report", "r.html", "sh", "-c", "kill -KILL $$"]).ends_with_status(137);
    expect_parts(&user.read("r.html"), &["Ended by signal 9 (SIGKILL"]);
}

#[test]
fn each_process_s_report_is_finished() {
    let user = User::new();
    let script = "\"$@\"; \"$@\"; exit 4";
    user.vkiln(&["run", "--report", "all/%p.html", "sh", "-c", script, "sh"]).args(USES_VKILN).ends_with_status(4);
    let names = names_in(&user.path("all"));
    assert_eq!(names.len(), 2);
    for name in names {
        expect_parts(&user.read(&format!("all/{name}")), &["Exit status 4"]);
    }
}
