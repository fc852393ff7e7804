//! Where a layout puts descriptors, and what the application has bound.

use super::{MemoryAccess, Span};
use ash::vk;
use std::any::Any;
use std::sync::Arc;

pub const MAX_SETS: usize = 8;
pub const PUSH_CONSTANT_BYTES: usize = 256;

/// One binding of a descriptor set layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Binding {
    pub kind: vk::DescriptorType,
    /// Of the first element, in bytes from the start of the set.
    pub offset: u32,
    pub stride: u32,
    /// Elements, or the bytes of an inline uniform block.
    pub count: u32,
    /// For a dynamic buffer: the first element's place among the dynamic offsets of its own set.
    pub first_dynamic: u32,
    /// Whether the count is variable, or descriptors may change while commands that use the set are pending.
    pub is_open: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct BoundSet {
    pub descriptors: Span,
    /// One `u32` for each dynamic buffer of the set.
    pub dynamic_offsets: Span,
}

/// What is bound at one bind point. Routines read this.
#[derive(Clone)]
#[repr(C)]
pub struct Bindings {
    pub sets: [BoundSet; MAX_SETS],
    pub push_constants: [u8; PUSH_CONSTANT_BYTES],
    /// Under the sanitizer: its `Launch` of the command that runs with these.
    pub launch: Option<Arc<dyn Any + Send + Sync>>,
}

impl Bindings {
    /// To the descriptors, which commands can write if they lie in a descriptor buffer or a heap.
    pub fn accesses(&self) -> impl Iterator<Item = MemoryAccess> {
        self.sets.iter().map(|set| MemoryAccess::of(set.descriptors, false))
    }
}

impl Default for Bindings {
    fn default() -> Bindings {
        Bindings { sets: Default::default(), push_constants: [0; PUSH_CONSTANT_BYTES], launch: None }
    }
}
