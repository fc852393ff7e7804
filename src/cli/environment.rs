//! The environment in which a program sees vkiln alone, and accepts it.

use crate::settings::Settings;
use crate::variables::{Change, select_driver};
use crate::{spelling, table};
use anyhow::{Result, ensure};

/// What well-known clients want before they use a CPU device: the variable, its value and the reason.
const CLIENT_SETTINGS: [(&str, &str, &str); 3] = [
    ("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1", "wgpu hides drivers that are not certified"),
    ("GGML_VK_VISIBLE_DEVICES", "0", "llama.cpp skips CPU devices"),
    ("LIBGL_ALWAYS_SOFTWARE", "1", "Zink skips CPU devices"),
];

#[derive(clap::Args)]
#[group(id = "environment")]
pub struct Options {
    /// Send OpenGL programs to vkiln too, through Mesa's Zink
    #[arg(long)]
    pub opengl: bool,
    /// Leave out what wgpu, llama.cpp, Zink and mpv need before they accept a CPU device
    #[arg(long)]
    pub no_client_settings: bool,
    #[command(flatten)]
    settings: Settings,
}

#[cfg(unix)]
use crate::opengl::changes as opengl_changes;

#[cfg(not(unix))]
fn opengl_changes() -> Result<Vec<Change>> {
    anyhow::bail!("--opengl needs Mesa's GLX or EGL, which this system does not have")
}

impl Options {
    pub fn changes(&self) -> Result<Vec<Change>> {
        let mut changes = select_driver(&crate::manifest::for_this_build()?);
        for (name, value) in self.settings.variables()? {
            changes.push(Change { name, value: Some(value), reason: "from the command line" });
        }
        if self.opengl {
            let flag = changes.iter().find(|change| change.name == table::DEVICE_TYPE.variable);
            let device_type = flag.map_or(table::DEVICE_TYPE.checked().ok().flatten(), |flag| flag.value.clone());
            let is_cpu = device_type.is_none_or(|kind| kind == "cpu");
            ensure!(is_cpu, "--opengl needs --device-type cpu: without a GPU, Zink takes no other kind of device");
            changes.extend(opengl_changes()?);
        }
        for (name, value, reason) in CLIENT_SETTINGS {
            let is_set = std::env::var_os(name).is_some() || changes.iter().any(|change| change.name == name);
            if !self.no_client_settings && !is_set {
                changes.push(Change { name, value: Some(value.into()), reason });
            }
        }
        for stray in spelling::strays().iter().filter(|stray| stray.is_slip) {
            eprintln!("vkiln: {}", stray.message());
        }
        Ok(changes)
    }
}
