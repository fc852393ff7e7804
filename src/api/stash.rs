//! Keeps the bytes that a command is given.

use super::prelude::*;
use crate::resource::Span;

/// A copy of some bytes, for commands of this recording to point to.
pub unsafe fn store(buffer: vk::CommandBuffer, bytes: &[u8]) -> Span {
    if bytes.is_empty() {
        return Span::default();
    }
    let stored = buffer.get_mut().allocate(bytes.len() as u64);
    stored.write_bytes(bytes);
    stored.detach()
}
