//! What the compute routine reads, and what task and mesh workgroups leave behind.

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ComputeArguments {
    pub bindings: u64,
    pub shared: u64,
    pub group_counts: [u32; 3],
    pub group: [u32; 3],
    /// A shader without barriers runs all chunks of this many workgroups along x.
    pub run: u32,
    /// A shader with barriers runs this chunk.
    pub chunk: u32,
    /// The address of a word that the routine sets when it suspends to give way, and not at a barrier.
    pub gave_way: u64,
    /// For a task or mesh workgroup: where its outputs go, and the built-ins of its draw.
    pub outputs: u64,
    pub view: u32,
    pub draw_index: u32,
}

/// What `OpEmitMeshTasksEXT` or `OpSetMeshOutputsEXT` was given. Nothing has checked it.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct EmittedCounts {
    /// Of mesh workgroups along each axis, or of vertices and primitives.
    pub counts: [u32; 3],
    pub is_set: u32,
}

impl EmittedCounts {
    pub const WORDS: usize = size_of::<EmittedCounts>() / 4;
}
