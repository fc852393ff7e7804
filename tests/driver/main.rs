//! The built driver, driven through the Vulkan loader. `docs/testing.md` says how to run and write these tests.

#[path = "../harness/mod.rs"]
mod harness;

mod address_commands;
mod assembled;
mod bad_spirv;
mod barycentrics;
mod bindless;
mod blending;
mod bounds;
mod buffers;
mod command_buffers;
mod compressed;
mod conservative;
mod control_flow;
mod cooperative;
mod debug_markers;
mod depth_stencil;
mod descriptor_heaps;
mod descriptor_pools;
mod determinism;
mod discrete;
mod disk_cache;
mod far_offsets;
mod faults;
mod features;
mod float_controls;
mod floats;
mod formats;
mod fuzz;
mod generated_commands;
mod guest;
mod handles;
mod hidden_surfaces;
mod identity;
mod integers;
mod line_counts;
mod local_arrays;
mod long_shaders;
mod maintenance;
mod memory;
mod mesh_shaders;
mod multisampling;
mod newer;
mod non_finite;
mod overlap;
mod pipeline_binaries;
mod pipeline_cache;
mod pipelines;
mod planted;
mod presenter;
mod probes;
mod queries;
mod rasterization;
mod rays;
mod recording;
mod render_passes;
mod routines;
mod sampling;
mod sanitizer;
mod scene;
mod settings;
mod shader_objects;
mod shading_rate;
mod sharing;
mod shortcuts;
mod sizes;
mod small_floats;
#[cfg(unix)]
mod sparse;
mod stages;
mod storage_images;
mod subgroups;
mod swapchain;
mod synchronization;
mod transfers;
mod vertex_input;
mod waiting;
#[cfg(unix)]
mod wayland;
#[cfg(windows)]
mod win32;
mod workgroups;
#[cfg(unix)]
mod x11;
mod ycbcr;
