//! The threads that wait on a device, each with its condition.
//!
//! Whoever changes something tests the conditions, and wakes only the threads whose wait is over. A test takes
//! nanoseconds and a wake-up microseconds, so threads that wait for something else cost next to nothing.
//!
//! A wait is *external* if another process can end it, which nobody announces. The oldest such sleeper is the *lookout*:
//! it wakes regularly and tests for all.

use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicUsize, Ordering, fence};
use std::thread::{self, Thread};

type Condition<'a> = &'a (dyn Fn() -> bool + Sync);

struct Entry {
    thread: Thread,
    /// Valid for as long as the entry is listed.
    is_done: Condition<'static>,
    is_external: bool,
}

#[derive(Default)]
pub struct Sleepers {
    /// Oldest first. A thread has at most one.
    entries: Mutex<Vec<Entry>>,
    /// How many there are, which can be read without the lock.
    count: AtomicUsize,
}

/// The calling thread's place among the sleepers.
pub struct Sleeper<'a> {
    sleepers: &'a Sleepers,
    thread: Thread,
    is_external: bool,
}

fn lookout(entries: &[Entry]) -> Option<&Thread> {
    entries.iter().find(|entry| entry.is_external).map(|entry| &entry.thread)
}

impl Sleepers {
    /// While `body` runs, the calling thread is unparked by each announcement that finds `is_done`.
    pub fn with<T>(&self, is_done: Condition, is_external: bool, body: impl FnOnce(&Sleeper) -> T) -> T {
        // SAFETY: the condition is only called under the lock, and `sleeper` takes the entry out under that lock before
        // this function returns or unwinds.
        let is_done = unsafe { std::mem::transmute::<Condition, Condition<'static>>(is_done) };
        let sleeper = Sleeper { sleepers: self, thread: thread::current(), is_external };
        self.entries.lock().push(Entry { thread: sleeper.thread.clone(), is_done, is_external });
        self.count.fetch_add(1, Ordering::Release);
        // With the fence in `wake_those_done`: either the announcer sees this sleeper, or `body` sees the announcer's change.
        fence(Ordering::SeqCst);
        body(&sleeper)
    }

    pub fn wake_those_done(&self) {
        fence(Ordering::SeqCst);
        if self.count.load(Ordering::Acquire) == 0 {
            return;
        }
        // A thread that wakes takes the lock, so that is released first.
        let chosen: SmallVec<[Thread; 4]> =
            self.entries.lock().iter().filter(|entry| (entry.is_done)()).map(|entry| entry.thread.clone()).collect();
        for thread in chosen {
            thread.unpark();
        }
    }
}

impl Sleeper<'_> {
    pub fn is_lookout(&self) -> bool {
        self.is_external
            && lookout(&self.sleepers.entries.lock()).is_some_and(|lookout| lookout.id() == self.thread.id())
    }
}

impl Drop for Sleeper<'_> {
    fn drop(&mut self) {
        self.sleepers.count.fetch_sub(1, Ordering::Relaxed);
        let mut entries = self.sleepers.entries.lock();
        entries.retain(|entry| entry.thread.id() != self.thread.id());
        // The lookout may be a new one, which has to learn of it.
        if self.is_external
            && let Some(lookout) = lookout(&entries)
        {
            lookout.unpark();
        }
    }
}
