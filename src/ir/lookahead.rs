//! What a generator prefetches when it loads a row of a buffer. The CPU does not see through the strides of such loads.

use super::Function;
use super::builder::with;

/// A workgroup's stride mostly divides this, so the same lanes get here some steps later.
const LATER_STEP_BYTES: i32 = 4096;

/// Says that the routine is one of several chunks that step through memory side by side, but run one after another.
/// The first of them then meets only lines that no chunk has asked for.
pub fn expect_long_strides() {
    with(|builder| builder.function.has_long_strides = true);
}

impl Function {
    /// In bytes from the row. The first is for the chunk after the next.
    pub fn prefetch_distances(&self) -> impl Iterator<Item = i32> + use<> {
        let later_chunk = (2 * self.lanes * size_of::<u32>()) as i32;
        std::iter::once(later_chunk).chain(self.has_long_strides.then_some(LATER_STEP_BYTES))
    }
}
