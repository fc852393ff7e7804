//! vkiln, a Vulkan driver that runs on the CPU.

mod abi;
mod api;
mod build_id;
mod bvh;
mod device;
#[path = "../icd/exports.rs"]
mod exports;
mod format;
mod ir;
mod jit;
mod log;
mod name;
mod newer;
mod numbered;
mod object;
mod os;
mod queue;
mod ray;
mod record;
mod render;
mod resource;
mod routine;
mod runtime;
mod sanitizer;
mod schedule;
mod settings;
mod spirv;
mod stats;
mod transfer;
mod wsi;
