//! An ordinary Vulkan client, shared by the tests and the benchmarks.
//!
//! It trades speed for brevity: a [`Gpu`] owns every object made through it, so handles are `Copy`; images stay in the
//! `GENERAL` layout; buffers are host-visible; and dispatches and render passes end with a full barrier.

mod check;
mod commands;
mod compute;
mod debugging;
mod descriptor;
mod environment;
mod generated;
mod glsl;
mod gpu;
mod graphics;
#[cfg(unix)]
mod policy;
mod process;
mod random;
mod rays;
mod resource;
mod target;

pub use ash::vk;
#[cfg(unix)]
pub use policy::*;
pub use {
    check::*, commands::*, compute::*, debugging::*, descriptor::*, environment::*, generated::*, glsl::*, gpu::*,
    graphics::*, process::*, random::*, rays::*, resource::*, target::*,
};

/// Makes one raw Vulkan call, for what the harness does not wrap.
macro_rules! vulkan {
    ($call:expr) => {{
        // SAFETY: a Vulkan command's contract is its valid usage, which the validation layer checks in CI. The handles
        // belong to a `Gpu`, which waits for the device before it destroys them.
        unsafe { $call }
    }};
}
pub(crate) use vulkan;
