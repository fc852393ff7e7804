//! The scripts of the GitHub action, in the environment that a runner gives them.

use crate::user::*;
use std::os::unix::fs::PermissionsExt;

fn step(user: &User, script: &str) -> Command {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = user.program(checkout.join("packaging").join(script));
    command.env("GITHUB_ACTION_PATH", checkout).env("SETUP_ROOT", user.path("root"));
    command.envs(["GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT"].map(|name| (name, user.path(name))));
    command
}

#[test]
fn the_build_takes_nothing_from_the_users_rust_settings() {
    let user = User::new();
    write(&user.path("tools/rustup"), "#!/bin/sh\necho \"rustup $*\"\nenv\n");
    fs::set_permissions(user.path("tools/rustup"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", user.path("tools").display(), std::env::var("PATH").unwrap());
    let settings =
        ["RUSTFLAGS", "RUSTUP_TOOLCHAIN", "RUSTC_WRAPPER", "CARGO_BUILD_TARGET", "CARGO_PROFILE_RELEASE_PANIC"];
    let mut build = step(&user, "github-build");
    let seen = build.env("PATH", path).envs(settings.map(|name| (name, "unwanted"))).env("CARGO_HOME", "/kept").text();
    let toolchain = format!("rustup run {}.0 cargo install --locked", env!("CARGO_PKG_RUST_VERSION"));
    expect_parts(&seen, &[&toolchain, "CARGO_ENCODED_RUSTFLAGS=\n", "CARGO_HOME=/kept"]);
    assert!(!seen.contains("unwanted"), "{seen}");
}

#[test]
fn the_setup_points_the_job_at_the_driver() {
    let user = User::new();
    fs::create_dir_all(user.path("root/command/bin")).unwrap();
    std::os::unix::fs::symlink(VKILN, user.path("root/command/bin/vkiln")).unwrap();
    let flags = "--check\r\n--report \"$(a b).html\" --cache-dir /mine\r\n";
    step(&user, "github-setup").env("SETUP_FLAGS", flags).env("SETUP_OPENGL", "True").text();
    let variables = ["VKILN_CHECK=1\n", "/$(a b).html\n", "VKILN_CACHE_DIR=/mine\n", "GALLIUM_DRIVER=zink\n"];
    expect_parts(&user.read("GITHUB_ENV"), &variables);
    assert_eq!(user.read("GITHUB_OUTPUT"), format!("manifest={}\n", user.manifest().display()));
}

#[test]
fn on_windows_the_setup_installs_the_loader_and_registers_the_driver() {
    let user = User::new();
    let log = user.path("log").display().to_string();
    // Until it is installed, the command refuses to print an environment, as in an elevated process.
    let command = format!("echo \"vkiln $1\" >>{log}; [ $1 != env ] || grep -q 'vkiln install' {log}");
    let vcpkg = format!("echo \"vcpkg $*\" >>{log}");
    for (name, script) in [("root/command/bin/vkiln", &*command), ("tools/vcpkg", &vcpkg), ("tools/where", "exit 1")] {
        write(&user.path(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(user.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", user.path("tools").display(), std::env::var("PATH").unwrap());
    let mut setup = step(&user, "github-setup");
    setup.env("PATH", path).env("RUNNER_OS", "Windows").env("SETUP_FLAGS", "").env("SETUP_OPENGL", "false").text();
    expect_parts(&user.read("log"), &["vcpkg install vulkan-loader:x64-windows", "vkiln install\nvkiln env\n"]);
    expect_parts(&user.read("GITHUB_PATH"), &["root/loader/x64-windows/bin\n", "root/command/bin\n"]);
}
