//! The built driver, driven through the Vulkan loader. `docs/testing.md` says how to run and write these tests.

#[path = "../harness/mod.rs"]
mod harness;

mod bad_spirv;
mod bindless;
mod blending;
mod bounds;
mod buffers;
mod command_buffers;
mod control_flow;
mod depth_stencil;
mod descriptor_pools;
mod determinism;
mod disk_cache;
mod features;
mod floats;
mod formats;
mod fuzz;
mod guest;
mod identity;
mod integers;
mod memory;
mod multisampling;
mod pipeline_cache;
mod pipelines;
mod queries;
mod rasterization;
mod render_passes;
mod routines;
mod sampling;
mod sanitizer;
mod scene;
mod settings;
mod shader_objects;
mod sharing;
mod sparse;
mod storage_images;
mod subgroups;
mod swapchain;
mod synchronization;
mod transfers;
mod vertex_input;
mod workgroups;
