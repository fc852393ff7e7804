//! What the compute routine reads.

#[derive(Clone, Copy)]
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
}
