//! Which driver, loader and layer this process uses.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The manifest of the driver under test.
pub static MANIFEST: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(manifest) = env::var_os("VKILN_TEST_MANIFEST") {
        return std::path::absolute(manifest).expect("VKILN_TEST_MANIFEST is a path");
    }
    let words = to_start(env!("CARGO_BIN_EXE_vkiln"));
    let output = Command::new(&words[0])
        .args(&words[1..])
        .arg("manifest")
        .env("XDG_CACHE_HOME", scratch("cache"))
        .output()
        .expect("the vkiln command starts");
    assert!(output.status.success(), "`vkiln manifest` failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
});

/// The program that runs this one, if it is built for another CPU.
pub fn emulator() -> Option<OsString> {
    env::var_os("VKILN_TEST_EMULATOR")
}

/// The command line for a program that is built for the same CPU as this one.
pub fn to_start(program: impl Into<OsString>) -> Vec<OsString> {
    emulator().into_iter().chain([program.into()]).collect()
}

/// The library that the manifest names.
pub fn driver_library() -> PathBuf {
    let manifest: serde_json::Value = serde_json::from_slice(&std::fs::read(&*MANIFEST).unwrap()).unwrap();
    MANIFEST.with_file_name(manifest["ICD"]["library_path"].as_str().expect("the manifest has a library_path"))
}

/// A directory under `target/` that lasts between runs.
pub fn scratch(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&directory).unwrap();
    directory
}

/// Whether the validation layer was asked for.
pub fn validation_wanted() -> bool {
    env::var_os("VKILN_TEST_VALIDATION").is_some_and(|value| value == "1")
}

/// The driver itself, in the loader's place.
pub fn open_driver() -> ash::Entry {
    // SAFETY: the library is a Vulkan driver, so the symbol has this type. It is never unloaded.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(driver_library()).unwrap()));
        let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr").unwrap();
        ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr })
    }
}

/// The Vulkan loader, pointed at the driver under test and away from the user's caches.
///
/// On Windows it is the driver itself. An elevated process cannot point the loader anywhere, and Wine's hands every call
/// to the drivers of Linux.
pub static LOADER: LazyLock<ash::Entry> = LazyLock::new(|| {
    let drivers = env::var_os("VKILN_TEST_DRIVERS").unwrap_or_else(|| MANIFEST.clone().into());
    let mut variables = vec![
        ("VK_DRIVER_FILES", drivers.clone()),
        ("VK_ICD_FILENAMES", drivers),
        ("VK_LOADER_LAYERS_DISABLE", "~implicit~".into()),
        ("MESA_SHADER_CACHE_DISABLE", "true".into()),
    ];
    // A child's environment is the choice of the test that started it.
    if !super::is_child() {
        variables.extend([("XDG_CACHE_HOME", scratch("cache").into()), ("VKILN_CACHE", "off".into())]);
    }
    for (name, value) in variables {
        // SAFETY: Rust code reads the environment under a lock. The foreign code that reads it is the loader and what
        // it loads, and no thread reaches those before this initialiser has returned.
        unsafe { env::set_var(name, value) };
    }
    if cfg!(windows) {
        return open_driver();
    }
    // SAFETY: the library is a Vulkan loader, and stays loaded for the life of the process.
    unsafe { ash::Entry::load() }.unwrap_or_else(|error| panic!("no Vulkan loader ({error}): `tests/run` installs one"))
});
