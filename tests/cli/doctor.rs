//! `vkiln doctor`.

use crate::user::*;
use std::os::unix::process::CommandExt;

#[test]
fn doctor_names_a_missing_loader_and_an_old_one() {
    let user = User::new();
    let doctor = || {
        let mut command = user.vkiln(&["run", "--", VKILN, "doctor", "--json"]);
        command.env("LD_LIBRARY_PATH", user.path(""));
        command
    };
    write(&user.path("libvulkan.so.1"), "");
    doctor().diagnoses("no-loader");
    // A Vulkan 1.0 loader is one without vkEnumerateInstanceVersion.
    write(&user.path("old.c"), "void *vkGetInstanceProcAddr(void *instance, const char *name) { return 0; }");
    user.program("cc").args(["-shared", "-fPIC", "-o", "libvulkan.so.1", "old.c"]).text();
    doctor().diagnoses("old-loader");
}

#[test]
fn doctor_names_what_keeps_the_loader_from_the_driver() {
    let user = User::new();
    let doctor = || user.vkiln(&["doctor", "--json"]);
    doctor().env("XDG_DATA_DIRS", user.path("")).diagnoses("not-registered");
    user.vkiln(&["install"]).text();
    doctor().env("VK_ICD_FILENAMES", user.path("other.json")).diagnoses("overriding-variable");
    doctor().env("VK_LOADER_DRIVERS_SELECT", "*lvp*").diagnoses("overriding-variable");
    doctor().env("VK_LOADER_DRIVERS_DISABLE", "VKILN*").diagnoses("overriding-variable");
    fs::remove_file(library_of(&user.registered_manifest())).unwrap();
    doctor().diagnoses("stale-manifest");
}

fn installed() -> User {
    let user = User::new();
    user.vkiln(&["install"]).text();
    user
}

#[test]
fn doctor_names_the_setting_that_was_meant() {
    let user = installed();
    let doctor = || user.vkiln(&["doctor", "--json"]);
    for (typed, meant) in
        [("VKILN_THREDS", "VKILN_THREADS"), ("vkiln_cache", "VKILN_CACHE"), ("VKLIN_LOG", "VKILN_LOG")]
    {
        expect_parts(&doctor().env(typed, "1").diagnoses("unknown-variable"), &[typed, meant]);
    }
    expect_parts(&doctor().env("VKILN_SUBGROUP", "8").warns_of("unknown-variable"), &["VKILN_SUBGROUP_SIZE"]);
    expect_parts(&doctor().env("VKILN_TIER", "fast").warns_of("bad-value"), &["VKILN_TIER", "cranelift"]);
    user.vkiln(&["run", "true"]).env("VKILN_TIMOUT", "1").fails(0, "The nearest is VKILN_TIMEOUT");
}

#[test]
fn doctor_tries_the_cache_and_leaves_no_file() {
    let user = installed();
    write(&user.path("file"), "");
    let doctor = |cache: &str| {
        let mut command = user.vkiln(&["doctor", "--json"]);
        command.env("VKILN_CACHE_DIR", cache).env("VKILN_REPORT", "report.html");
        command
    };
    expect_parts(&doctor("file/cache").warns_of("unwritable-cache"), &["file/cache"]);
    assert!(!doctor("file/cache").env("VKILN_CACHE", "off").text().contains("unwritable-cache"));
    assert!(!doctor("new/cache").text().contains("unwritable-cache"));
    assert!(!user.path("new").exists() && !user.path("report.html").exists());
}

#[test]
fn doctor_tells_a_dead_display_from_a_live_one() {
    let user = installed();
    let doctor = |name: &str, value: &str| {
        let mut command = user.vkiln(&["doctor", "--json"]);
        command.env(name, value).env("XDG_RUNTIME_DIR", user.path(""));
        command
    };
    // Other tests' servers take the lowest free numbers, so none of them will take this one over.
    let server = XServer::start(&user, &[&format!(":{}", 1000 + std::process::id() % 30_000)]);
    let display = server.display.clone();
    expect_parts(&doctor("DISPLAY", &display).text(), &["an X server answers"]);
    drop(server);
    expect_parts(&doctor("DISPLAY", &display).warns_of("dead-display"), &[&display]);
    expect_parts(&doctor("WAYLAND_DISPLAY", "gone").warns_of("dead-display"), &["WAYLAND_DISPLAY", "gone"]);
}

#[test]
fn doctor_names_an_id_filter_that_hides_the_device() {
    let user = installed();
    for name in ["VK_LOADER_VENDOR_ID_FILTER", "VK_LOADER_DEVICE_ID_FILTER", "VK_LOADER_DRIVER_ID_FILTER"] {
        let message = user.vkiln(&["doctor", "--json"]).env(name, "13,0x7460:0x747e").diagnoses("overriding-variable");
        expect_parts(&message, &[name]);
        assert_eq!(user.vkiln(&["doctor", "--json"]).env(name, "13,0:0x5").json()["healthy"], true);
    }
}

#[test]
fn doctor_finds_a_host_that_cannot_run_routines() {
    let user = installed();
    let mut doctor = user.vkiln(&["doctor", "--json"]);
    expect_parts(&doctor.text(), &["a shader was compiled and run"]);
    // SAFETY: the function only makes system calls.
    unsafe { doctor.pre_exec(crate::policy::forbid_executable_memory) };
    doctor.diagnoses("cannot-run-routines");
}
