//! vkiln, a Vulkan driver that runs on the CPU.

mod format;
mod ir;
mod jit;
mod log;
mod resource;
mod settings;
mod spirv;
