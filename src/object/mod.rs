//! What the application creates.
#![forbid(unsafe_code)]

pub mod cache;
pub mod command;
pub mod descriptor_set;
pub mod layout;
pub mod note;
pub mod pipeline;
pub mod query;
pub mod region;
pub mod render_pass;
pub mod sampler;
pub mod shader;

/// The error is any code but `VK_SUCCESS`, so it may be `VK_INCOMPLETE` or `VK_TIMEOUT` too.
pub type Result<T = ()> = std::result::Result<T, ash::vk::Result>;

/// The identity of this build, which keys all that an application may store.
pub const BUILD_UUID: [u8; 16] = match u128::from_str_radix(env!("VKILN_BUILD_ID"), 16) {
    Ok(id) => id.to_be_bytes(),
    Err(_) => panic!("the build script writes 32 hexadecimal digits"),
};
