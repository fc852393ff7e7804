//! The bytes that a recording's commands point to: push constants, pushed descriptors and the like.

use crate::object::Result;
use crate::resource::{BorrowedSpan, DeviceMemory, OFFSET_ALIGNMENT, Span};
use crate::schedule::claim_length;

const CHUNK_BYTES: u64 = 16 << 10;

/// Bytes are cut from chunks, which never move.
#[derive(Default)]
pub struct Stash {
    chunks: Vec<DeviceMemory>,
    /// Where the free bytes of the last chunk start.
    used: u64,
    /// How far it has been claimed, as a `SharedList` is.
    claimed: u64,
}

/// Names some bytes of a stash.
#[derive(Clone, Copy, Default)]
pub struct Stashed {
    chunk: usize,
    offset: u64,
    size: u64,
}

impl Stash {
    /// A new chunk is the last of `spare`, if that is large enough.
    pub fn reserve(&mut self, size: u64, spare: &mut Vec<DeviceMemory>) -> Result<Stashed> {
        if size == 0 {
            return Ok(Stashed::default());
        }
        let room = self.chunks.last().map_or(0, |chunk| chunk.bytes().from(self.used).len() as u64);
        if size > room {
            let chunk = match spare.pop() {
                Some(chunk) if chunk.bytes().len() as u64 >= size => chunk,
                _ => DeviceMemory::new(size.max(CHUNK_BYTES))?,
            };
            self.chunks.push(chunk);
            self.used = 0;
            self.claimed = 0;
        }
        if self.used + size > self.claimed {
            self.claim();
        }
        let stashed = Stashed { chunk: self.chunks.len() - 1, offset: self.used, size };
        self.used += size.next_multiple_of(OFFSET_ALIGNMENT);
        Ok(stashed)
    }

    #[cold]
    fn claim(&mut self) {
        let Some(chunk) = self.chunks.last() else { return };
        let length = claim_length::<u8>(self.used as usize) as u64;
        chunk.bytes().slice(self.used, length).fill(&[0]);
        self.claimed = self.used + length;
    }

    pub fn bytes(&self, stashed: Stashed) -> BorrowedSpan<'_> {
        match self.chunks.get(stashed.chunk) {
            Some(chunk) => chunk.bytes().slice(stashed.offset, stashed.size),
            None => Span::default().borrowed(),
        }
    }

    /// Makes the chunks the spare ones, with the first at the end.
    pub fn clear(&mut self, spare: &mut Vec<DeviceMemory>) {
        // Beginning resets too, which must not lose what a reset just before has kept.
        if !self.chunks.is_empty() {
            spare.clear();
            spare.extend(self.chunks.drain(..).rev());
        }
    }
}
