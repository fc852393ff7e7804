//! The declarations of what is newer than `ash`. They are the driver's, and the validation layer checks their layout.

#[allow(dead_code, unused_imports)]
#[path = "../../src/newer/mod.rs"]
mod declarations;

use ash::vk;
pub use declarations::*;

/// A structure that has its type, and is otherwise zeros.
pub fn cleared<T: vk::TaggedStructure>() -> T {
    // SAFETY: a Vulkan structure may be all zeros, and starts with its type.
    unsafe {
        let mut structure: T = std::mem::zeroed();
        (&raw mut structure).cast::<vk::StructureType>().write(T::STRUCTURE_TYPE);
        structure
    }
}

/// A structure as a link of a chain.
pub fn link<T: vk::TaggedStructure>(structure: &T) -> *const std::ffi::c_void {
    std::ptr::from_ref(structure).cast()
}
