//! The numbers of jobs, which threads take one by one.
//!
//! A cache line that another core has written is slower to get than one in memory. So where the order is free, each
//! thread has a *share* of neighbouring jobs, and starts on another's only when its own is done. A frame's tiles or a
//! grid's rows then stay with their cores from one command to the next, and no two cores work side by side.

use crate::settings::SETTINGS;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Below the number of threads: each worker's own, and 0 for any other thread.
pub fn thread_number() -> usize {
    rayon::current_thread_index().map_or(0, |worker| worker + 1)
}

/// How jobs must run. Each allows less than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Any,
    /// They start in the order of their numbers, so one may wait for an earlier one.
    Ascending,
    /// Each ends before the next starts.
    Serial,
}

impl Order {
    /// Under `VKILN_DETERMINISTIC`, jobs with side effects run one after another.
    pub fn of_shaders(has_side_effects: bool) -> Order {
        if has_side_effects && SETTINGS.deterministic { Order::Serial } else { Order::Any }
    }

    pub fn at_least_ascending(self) -> Order {
        self.max(Order::Ascending)
    }
}

pub struct Numbers {
    count: usize,
    order: Order,
    /// How many no thread has claimed.
    left: AtomicUsize,
    /// What is left of each. Without any, the numbers are taken in their order.
    shares: Vec<Mutex<Range<usize>>>,
}

impl Numbers {
    pub fn below(count: usize, order: Order) -> Numbers {
        Numbers::for_threads(count, order, SETTINGS.threads)
    }

    fn for_threads(count: usize, order: Order, threads: usize) -> Numbers {
        let shares = if order == Order::Any && count.min(threads) > 1 { count.min(threads) } else { 0 };
        let start = |share: usize| (count as u128 * share as u128 / shares as u128) as usize;
        let shares = (0..shares).map(|share| Mutex::new(start(share)..start(share + 1))).collect();
        Numbers { count, order, left: count.into(), shares }
    }

    pub(super) fn left(&self) -> usize {
        self.left.load(SeqCst)
    }

    /// The most threads that may work on them at once.
    pub(super) fn max_threads(&self) -> usize {
        if self.order == Order::Serial { 1 } else { usize::MAX }
    }

    /// Leaves no number for anyone.
    pub fn abandon(&self) {
        self.left.store(0, SeqCst);
    }

    pub fn take(&self) -> Option<usize> {
        self.take_as(thread_number())
    }

    fn take_as(&self, thread: usize) -> Option<usize> {
        let left = self.left.try_update(SeqCst, SeqCst, |left| left.checked_sub(1)).ok()?;
        if self.shares.is_empty() {
            return Some(self.count - left);
        }
        // Shares only shrink, and hold a number for each claim. So one pass over them finds one.
        let own = thread % self.shares.len();
        let mut others = self.shares[own + 1..].iter().chain(&self.shares[..own]);
        let next = self.shares[own].lock().next();
        next.or_else(|| others.find_map(|share| share.lock().next_back()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What these threads get, each in its turn.
    fn taken(numbers: &Numbers, threads: &[usize]) -> Vec<usize> {
        threads.iter().map_while(|&thread| numbers.take_as(thread)).collect()
    }

    #[test]
    fn a_thread_takes_its_own_share_and_then_the_ends_of_the_others() {
        let numbers = Numbers::for_threads(9, Order::Any, 3);
        assert_eq!(taken(&numbers, &[0, 2, 1, 1, 1, 1, 1, 1, 0, 0]), [0, 6, 3, 4, 5, 8, 7, 2, 1]);
    }

    #[test]
    fn ascending_numbers_do_not_depend_on_who_takes_them() {
        assert_eq!(taken(&Numbers::for_threads(4, Order::Ascending, 3), &[2, 0, 1, 1, 2]), [0, 1, 2, 3]);
    }

    #[test]
    fn threads_that_race_take_each_number_once() {
        const COUNT: usize = 10_007;
        let numbers = &Numbers::for_threads(COUNT, Order::Any, 5);
        let mut all: Vec<usize> = std::thread::scope(|scope| {
            let take_all = |thread| move || std::iter::from_fn(|| numbers.take_as(thread)).collect::<Vec<_>>();
            let threads = [0, 3, 8].map(|thread| scope.spawn(take_all(thread)));
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        all.sort();
        assert!(all.into_iter().eq(0..COUNT));
    }
}
