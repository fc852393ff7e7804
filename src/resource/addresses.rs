//! Finds the allocation that a device address lies in, so that commands that take an address without a size stay inside it.

use super::{BorrowedSpan, Span};
use parking_lot::RwLock;
use std::collections::BTreeMap;

/// How often each range is listed, by its start and end. Imported memory can overlap other memory.
static RANGES: RwLock<BTreeMap<(u64, u64), usize>> = RwLock::new(BTreeMap::new());

/// Lists a range of addresses for as long as it lives.
pub struct Listing((u64, u64));

impl Listing {
    pub fn new(span: BorrowedSpan) -> Listing {
        let range = (span.address(), span.address() + span.len() as u64);
        *RANGES.write().entry(range).or_default() += 1;
        Listing(range)
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        let mut ranges = RANGES.write();
        if let Some(count @ 2..) = ranges.remove(&self.0) {
            ranges.insert(self.0, count - 1);
        }
        super::acceleration::note_change();
    }
}

/// The bytes from an address to the end of its allocation. None, if it lies in no allocation.
///
/// # Safety
/// The allocation must not be freed while the span is used, which Vulkan asks of memory that a pending command reaches.
pub unsafe fn rest_of_allocation(address: u64) -> Span {
    let ranges = RANGES.read();
    let end = ranges.range(..=(address, u64::MAX)).rev().map(|(&(_, end), _)| end).find(|&end| address < end);
    // SAFETY: these bytes are part of a listed span, and the caller answers for how long they last.
    end.map_or(Span::default(), |end| unsafe { Span::at_address(address, end - address) })
}
