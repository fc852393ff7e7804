//! Pages of machine code. They are filled, sealed and never changed, so none is writable and executable at once.

use super::mapping::Mapping;
use rustix::mm::{MprotectFlags, mprotect};
use std::io;

pub struct SealedPages(Mapping);

impl SealedPages {
    pub fn new(length: usize, fill: impl FnOnce(&mut [u8])) -> io::Result<SealedPages> {
        let mapping = Mapping::plain(length)?;
        let start = mapping.pages().start();
        // SAFETY: the mapping is `length` bytes long, and nothing else refers to it yet.
        unsafe {
            fill(std::slice::from_raw_parts_mut(start.cast(), length));
            mprotect(start, length, MprotectFlags::READ | MprotectFlags::EXEC)?;
        }
        Ok(SealedPages(mapping))
    }

    pub fn address(&self) -> usize {
        self.0.pages().address
    }
}
