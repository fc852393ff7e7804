//! Finds the application's threads that spin until the device is done. Beside a GPU that costs nothing, but here it takes
//! a core from the work that is waited for.

use std::cell::Cell;

/// A thread that asks in vain about one object more often than this, and about no other, spins.
const PATIENCE: u32 = 8;

thread_local! {
    /// The object that this thread last asked about in vain, and how often in a row.
    static STREAK: Cell<(u64, u32)> = const { Cell::new((0, 0)) };
}

/// Notes that this thread has asked in vain about the object with this handle, and tells whether it spins.
pub fn is_spinning_on(handle: u64) -> bool {
    let (last, count) = STREAK.get();
    let count = if last == handle { count.saturating_add(1) } else { 1 };
    STREAK.set((handle, count));
    count > PATIENCE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_thread_that_keeps_to_one_object_spins() {
        assert!(!(0..100).any(|turn| is_spinning_on(1 + turn % 2)));
        assert_eq!((1..100).find(|_| is_spinning_on(3)), Some(PATIENCE + 1));
        assert!(!is_spinning_on(4));
    }
}
