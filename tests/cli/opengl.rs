//! `--opengl`, with the system's Mesa.

use crate::user::*;

#[test]
fn glx_and_egl_reach_the_driver_whatever_the_job_chose_before() {
    let user = User::new();
    let server = XServer::start(&user, &[]);
    let run = |flags: &[&str], program: &[&str]| {
        let mut command = user.vkiln(&[&["run", "--require-use"], flags, program].concat());
        command.env("GALLIUM_DRIVER", "llvmpipe").env("MESA_SHADER_CACHE_DISABLE", "true");
        command
    };
    run(&[], &["glxinfo", "-B"]).env("DISPLAY", &server.display).fails(1, "add --opengl");
    let glx = run(&["--opengl"], &["glxinfo", "-B"]).env("DISPLAY", &server.display).text();
    expect_parts(&glx, &["zink", "vkiln"]);

    // Its status counts the platforms that have no display, and only the surfaceless one has.
    let egl = run(&["--opengl"], &["sh", "-c", "eglinfo; true"]).env("XDG_RUNTIME_DIR", user.path("")).text();
    expect_parts(&egl, &["Surfaceless platform"]);
}

#[test]
fn what_is_missing_is_named() {
    let user = User::new();
    let env = || {
        let mut command = user.vkiln(&["env", "--opengl", "--json"]);
        command.env("LD_LIBRARY_PATH", user.path(""));
        command
    };
    assert_eq!(env().json()["GALLIUM_DRIVER"], "zink");
    env().env("LIBGL_DRIVERS_PATH", user.path("")).fails(1, "libgl1-mesa-dri");
    env().args(["--device-type", "discrete"]).fails(1, "--device-type cpu");
    write(&user.path("libEGL_mesa.so.0"), "");
    env().fails(0, "libegl-mesa0");
    write(&user.path("libvulkan.so.1"), "");
    env().fails(1, "libvulkan1");
    write(&user.path("libGLX_mesa.so.0"), "");
    env().fails(1, "libglx-mesa0");
}
