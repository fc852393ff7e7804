//! The Vulkan entry points, one file a chapter of the specification. They translate and delegate.
//!
//! # Safety
//! Every `unsafe fn` here has one contract, the specification's valid usage: handles are live, pointers that are not
//! ignored point to as many valid elements as their counts say until the call returns, and what is externally
//! synchronized is used by one thread at a time. A pointer that may be ignored is not read before that is ruled out.
#![allow(unsafe_op_in_unsafe_fn, clippy::too_many_arguments)]

mod acceleration_structures;
mod address_commands;
mod command_buffers;
mod copies;
mod debugging;
mod deferred_operations;
mod descriptor_binding;
mod descriptor_heaps;
mod descriptor_sets;
mod descriptor_updates;
mod devices;
mod drawing;
mod dynamic_state;
mod entry_points;
mod external_sync;
mod formats;
mod generated_commands;
mod handle;
mod initialization;
mod labels;
mod lookup;
mod memory;
mod mesh_shading;
mod messengers;
mod notes;
mod ordering;
mod pipeline_binaries;
mod pipeline_executables;
mod pipeline_state;
mod pipelines;
mod pointers;
mod properties;
mod queries;
mod ray_tracing;
mod render_passes;
mod resources;
mod samplers;
mod shaders;
mod sparse;
mod stash;
mod surfaces;
mod swapchains;
mod synchronization;
mod system;
mod thunk;
mod tracking;

pub use lookup::{get_instance_proc_addr, get_physical_device_proc_addr};
pub use pointers::text;

/// What every chapter uses.
mod prelude {
    pub use super::handle::{Allocator, Handle, create};
    pub use super::pointers::*;
    pub(crate) use crate::log::fault;
    pub use crate::object::Result;
    pub use crate::object::command::Command;
    pub use ash::vk;
    pub use std::ffi::c_void;
    pub use std::sync::Arc;
}
