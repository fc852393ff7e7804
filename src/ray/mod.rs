//! Builds and copies acceleration structures, and launches ray tracing pipelines. `bvh` has their bytes and traversal.

pub mod build;
pub mod copy;
pub mod launch;
mod memory;
pub mod pipeline;

pub use memory::Addresses;
