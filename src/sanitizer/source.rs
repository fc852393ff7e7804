//! An instruction of a shader, as findings name it.

use crate::log::fault;
use crate::os::files::without_signals;
use crate::settings::SETTINGS;
use crate::spirv::SpirvShader;
use std::sync::Arc;

#[derive(Clone)]
pub struct Instruction {
    pub shader: Arc<SpirvShader>,
    /// In words from the start of the module.
    pub position: u32,
}

impl Instruction {
    /// Its file and line. A module that names no file has none.
    pub fn line(&self) -> Option<(String, u32)> {
        self.shader.line_at(self.position).filter(|(file, _)| !file.is_empty())
    }

    /// Tells it from the instructions of other modules, in the same words on every run.
    pub fn site(&self) -> String {
        let module = self.shader.module.hash >> 96;
        match self.shader.line_at(self.position) {
            Some((file, line)) if file.is_empty() => format!("line {line} of module #{module:08x}"),
            Some((file, line)) => format!("{}:{line}", file.replace(char::is_control, "?")),
            None => format!("word {} of module #{module:08x}", self.position),
        }
    }

    /// It and its neighbours as text, unless it has a source line to be found by.
    pub fn listing(&self) -> Vec<String> {
        if self.shader.line_at(self.position).is_some() {
            Vec::new()
        } else {
            self.shader.listing_around(self.position)
        }
    }

    /// Writes its module to `VKILN_CHECK_MODULES`, under the name that its site has for it.
    pub fn save_module(&self) {
        let Some(directory) = &SETTINGS.check_modules else { return };
        let module = &self.shader.module;
        let path = directory.join(format!("{:08x}.spv", module.hash >> 96));
        let write = || std::fs::write(&path, bytemuck::cast_slice(&module.words));
        if let Err(error) = std::fs::create_dir_all(directory).and_then(|()| without_signals(write)) {
            fault!("cannot write a module to {path:?} for VKILN_CHECK_MODULES: {error}");
        }
    }
}
