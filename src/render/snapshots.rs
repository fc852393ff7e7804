//! The copies of the bindings that deferred draws hold, used again once those have run.
//!
//! A draw with new push constants needs a copy of its own. The allocator's memory would come from another core's cache,
//! and the draw's next atomic operation would wait for it. Memory that is used in turn can be asked for beforehand.

use crate::os::cpu::{CACHE_LINE_BYTES, prefetch_to_write};
use crate::routine::Bindings;
use std::sync::Arc;

/// More are allocated and freed each time.
const MAX_KEPT: usize = 8192;
/// How many copies ahead their memory is asked for.
const DISTANCE: usize = 4;

#[derive(Default)]
pub struct Snapshots {
    kept: Vec<Arc<Bindings>>,
    next: usize,
}

impl Snapshots {
    pub fn take(&mut self, bindings: &Bindings) -> Arc<Bindings> {
        if let Some(later) = self.kept.get(self.next + DISTANCE) {
            // An `Arc` has its two counts just before its value.
            let start = Arc::as_ptr(later).cast::<usize>().wrapping_sub(2).cast::<u8>();
            for offset in (0..size_of::<Bindings>() + CACHE_LINE_BYTES).step_by(CACHE_LINE_BYTES) {
                prefetch_to_write(start.wrapping_add(offset));
            }
        }
        let place = self.next;
        self.next += 1;
        let Some(kept) = self.kept.get_mut(place) else {
            let fresh = Arc::new(bindings.clone());
            // What the sanitizer knows of a command must end with it.
            if self.kept.len() < MAX_KEPT && bindings.launch.is_none() {
                self.kept.push(fresh.clone());
            }
            return fresh;
        };
        match Arc::get_mut(kept) {
            Some(unused) => unused.clone_from(bindings),
            None => *kept = Arc::new(bindings.clone()),
        }
        kept.clone()
    }

    /// To be called when most copies are no longer held.
    pub fn rewind(&mut self) {
        self.next = 0;
    }
}
