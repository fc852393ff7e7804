//! `--opengl`: sends GLX and EGL programs through Zink, Mesa's OpenGL on Vulkan.

use crate::connection;
use crate::os::variables::variable;
use crate::variables::Change;
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};

const ZINK: &str = "zink_dri.so";
const ZINK_PACKAGES: &str = "libgl1-mesa-dri (Debian, Ubuntu), mesa-dri-drivers (Fedora) or mesa (Arch)";
const MESA_EGL_MANIFEST: &str = "/usr/share/glvnd/egl_vendor.d/50_mesa.json";

/// These replace the user's own values, which in a job that has used Mesa before are likely to name llvmpipe.
const VARIABLES: [(&str, &str, &str); 4] = [
    ("GALLIUM_DRIVER", "zink", "selects Zink"),
    ("MESA_LOADER_DRIVER_OVERRIDE", "zink", "the same, for Mesa's loader"),
    ("LIBGL_ALWAYS_SOFTWARE", "1", "Zink skips CPU devices"),
    ("__GLX_VENDOR_LIBRARY_NAME", "mesa", "selects Mesa's GLX"),
];

/// Mesa's side of GLX or EGL.
struct Interface {
    name: &'static str,
    library: &'static str,
    /// A function that the library exports.
    export: &'static str,
    packages: &'static str,
}

const INTERFACES: [Interface; 2] = [
    Interface {
        name: "GLX",
        library: "libGLX_mesa.so.0",
        export: "__glx_Main",
        packages: "libglx-mesa0 (Debian, Ubuntu), mesa-libGL (Fedora) or mesa (Arch)",
    },
    Interface {
        name: "EGL",
        library: "libEGL_mesa.so.0",
        export: "__egl_Main",
        packages: "libegl-mesa0 (Debian, Ubuntu), mesa-libEGL (Fedora) or mesa (Arch)",
    },
];

impl Interface {
    /// Where the dynamic linker finds the library.
    fn locate(&self) -> Option<PathBuf> {
        // SAFETY: the library is Mesa's, whose initializers have no preconditions.
        unsafe { crate::os::program::locate_library(self.library, self.export) }
    }

    fn lack(&self) -> String {
        format!("{} programs need {}: install {}", self.name, self.library, self.packages)
    }
}

fn has_zink(mesa_library: &Path) -> bool {
    let directories = match variable("LIBGL_DRIVERS_PATH") {
        Some(list) => std::env::split_paths(&list).collect(),
        None => vec![mesa_library.with_file_name("dri")],
    };
    directories.iter().any(|directory| directory.join(ZINK).exists())
}

/// Fails if no OpenGL program could reach the driver, and warns if only those of one interface can.
fn check_packages() -> Result<()> {
    let mut found = None;
    let mut lacks = Vec::new();
    for interface in &INTERFACES {
        match interface.locate() {
            Some(library) => found = Some(library),
            None => lacks.push(interface.lack()),
        }
    }
    let Some(library) = found else { bail!("--opengl needs Mesa. {}", lacks.join(". ")) };
    ensure!(has_zink(&library), "--opengl needs Mesa's {ZINK}: install {ZINK_PACKAGES}");
    let has_loader = connection::load_loader().is_ok();
    ensure!(has_loader, "--opengl needs the Vulkan loader: install {}", crate::os::loader::PACKAGES);
    for lack in lacks {
        eprintln!("vkiln: {lack}");
    }
    Ok(())
}

pub fn changes() -> Result<Vec<Change>> {
    check_packages()?;
    let mut changes =
        VARIABLES.map(|(name, value, reason)| Change { name, value: Some(value.into()), reason }).to_vec();
    if Path::new(MESA_EGL_MANIFEST).is_file() {
        let name = "__EGL_VENDOR_LIBRARY_FILENAMES";
        let reason = "selects Mesa's EGL";
        changes.push(Change { name, value: Some(MESA_EGL_MANIFEST.into()), reason });
    }
    Ok(changes)
}
