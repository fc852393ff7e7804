//! What the application creates.
#![forbid(unsafe_code)]

pub mod binary;
pub mod cache;
pub mod command;
pub mod descriptor_set;
pub mod executable;
mod fields;
pub mod generated;
pub mod layout;
pub mod mapping;
pub mod note;
pub mod pipeline;
pub mod query;
pub mod region;
pub mod render_pass;
pub mod sampler;
pub mod shader;

/// The error is any code but `VK_SUCCESS`, so it may be `VK_INCOMPLETE` or `VK_TIMEOUT` too.
pub type Result<T = ()> = std::result::Result<T, ash::vk::Result>;

pub use crate::build_id::BUILD_UUID;
