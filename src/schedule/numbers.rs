//! The numbers of jobs, which threads take one by one.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

pub struct Numbers {
    next: AtomicUsize,
    count: usize,
}

impl Numbers {
    pub(super) fn below(count: usize) -> Numbers {
        Numbers { next: 0.into(), count }
    }

    pub(super) fn left(&self) -> usize {
        self.count.saturating_sub(self.next.load(SeqCst))
    }

    /// Leaves no number for anyone.
    pub fn abandon(&self) {
        self.next.fetch_max(self.count, SeqCst);
    }

    pub fn take(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, SeqCst)).filter(|&number| number < self.count)
    }
}
