//! Tasks that run while the thread that added them goes on.
//!
//! A task waits for every earlier one that its footprint conflicts with. So the result is that of running them in order.
//!
//! The thread that makes the graph is its *owner*, and runs jobs whenever it has to wait. Workers are called as *helpers*
//! while there are more jobs than that, and leave when none is ready. A task is dropped on its owner's thread.

use super::pool::wait_until;
use super::{Footprint, Numbers, Pool};
use crate::resource::MemoryAccess;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};

/// A set of tasks, with a bit for each. Tasks take the bits in turn.
type TaskSet = u64;

/// The most tasks at a time. A task remembers so many before it and lives beside so many after it, and no two of all
/// those may have one bit.
const WINDOW: usize = TaskSet::BITS as usize / 2;

type Work = dyn Fn(&Numbers) + Send + Sync;

pub struct Task {
    pub footprint: Footprint,
    pub numbers: Numbers,
    /// Takes numbers and runs their jobs, until none is left.
    pub work: Box<Work>,
}

struct Jobs {
    numbers: Numbers,
    work: Box<Work>,
}

struct Node {
    bit: TaskSet,
    waits_for: TaskSet,
    jobs: Arc<Jobs>,
    /// How many threads work on it.
    inside: usize,
}

impl Node {
    /// How many more threads it has work for.
    fn demand(&self, unfinished: TaskSet) -> usize {
        if self.waits_for & unfinished != 0 {
            return 0;
        }
        let numbers = &self.jobs.numbers;
        numbers.left().min(numbers.max_threads() - self.inside)
    }
}

#[derive(Default)]
struct State {
    /// In the order in which they were added.
    nodes: VecDeque<Node>,
    /// How many helpers have been called and have not left, and how many of those have yet to come.
    helpers: usize,
    coming: usize,
    panic: Option<Box<dyn Any + Send>>,
}

struct Shared {
    state: Mutex<State>,
    /// It changes only while the state is locked.
    unfinished: AtomicU64,
    owner: Thread,
    max_helpers: usize,
}

/// Who runs jobs.
#[derive(Clone, Copy)]
enum Runner<'a> {
    Owner(&'a Pool),
    Helper,
}

impl Shared {
    /// How many more helpers to call, given that the calling thread takes a job itself. They are counted as called.
    fn enlist(&self, state: &mut State) -> usize {
        let unfinished = self.unfinished.load(SeqCst);
        let demand: usize = state.nodes.iter().map(|node| node.demand(unfinished)).sum();
        let count = demand.saturating_sub(1 + state.coming).min(self.max_helpers - state.helpers);
        state.helpers += count;
        state.coming += count;
        count
    }

    fn call_helpers(self: &Arc<Self>, count: usize, caller: Runner) {
        for _ in 0..count {
            let shared = self.clone();
            match caller {
                Runner::Owner(pool) => pool.offer(move || shared.help()),
                // On a worker, this reaches the worker's own pool.
                Runner::Helper => rayon::spawn(move || shared.help()),
            }
        }
    }

    fn help(self: Arc<Self>) {
        self.state.lock().coming -= 1;
        while self.work_on_next(Runner::Helper) {}
    }

    /// Runs jobs of the earliest task that has any ready. Tells whether there was one. If not, a helper has left.
    fn work_on_next(self: &Arc<Self>, runner: Runner) -> bool {
        let mut state = self.state.lock();
        let unfinished = self.unfinished.load(SeqCst);
        let Some(node) = state.nodes.iter_mut().find(|node| node.demand(unfinished) != 0) else {
            state.helpers -= usize::from(matches!(runner, Runner::Helper));
            return false;
        };
        node.inside += 1;
        let bit = node.bit;
        let jobs = node.jobs.clone();
        drop(state);

        let outcome = catch_unwind(AssertUnwindSafe(|| (jobs.work)(&jobs.numbers)));
        jobs.numbers.abandon();
        drop(jobs);

        let mut state = self.state.lock();
        let node = state.nodes.iter_mut().find(|node| node.bit == bit).expect("a task stays until it has ended");
        node.inside -= 1;
        if node.inside == 0 {
            self.unfinished.fetch_and(!bit, SeqCst);
        }
        if let Err(panic) = outcome {
            state.panic.get_or_insert(panic);
            self.abandon(&mut state);
        }
        let helpers = self.enlist(&mut state);
        drop(state);
        self.owner.unpark();
        self.call_helpers(helpers, runner);
        true
    }

    /// Starts no further job.
    fn abandon(&self, state: &mut State) {
        for node in &mut state.nodes {
            node.jobs.numbers.abandon();
            if node.inside == 0 {
                self.unfinished.fetch_and(!node.bit, SeqCst);
            }
        }
    }
}

pub struct Graph {
    shared: Arc<Shared>,
    /// Of the nodes, in their order, each with its bit.
    footprints: VecDeque<(TaskSet, Footprint)>,
    next_bit: TaskSet,
}

impl Graph {
    /// `threads` counts the owner.
    pub fn new(threads: usize) -> Graph {
        let shared = Shared {
            state: Mutex::default(),
            unfinished: 0.into(),
            owner: thread::current(),
            max_helpers: threads - 1,
        };
        Graph { shared: Arc::new(shared), footprints: VecDeque::new(), next_bit: 1 }
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.footprints.is_empty() || self.shared.unfinished.load(SeqCst) == 0
    }

    pub fn add(&mut self, pool: &Pool, Task { footprint, numbers, work }: Task) {
        if numbers.left() == 0 {
            return;
        }
        if self.footprints.len() == WINDOW {
            self.wait(pool, self.footprints[0].0);
        }
        let waits_for = footprint.accesses().fold(0, |all, access| all | self.conflicting(&access));
        let bit = self.next_bit;
        self.next_bit = bit.rotate_left(1);
        self.footprints.push_back((bit, footprint));
        let jobs = Arc::new(Jobs { numbers, work });

        let mut state = self.shared.state.lock();
        self.shared.unfinished.fetch_or(bit, SeqCst);
        state.nodes.push_back(Node { bit, waits_for, jobs, inside: 0 });
        let helpers = self.shared.enlist(&mut state);
        drop(state);
        self.shared.call_helpers(helpers, Runner::Owner(pool));
    }

    /// The unfinished tasks that an access must come after.
    fn conflicting(&self, access: &MemoryAccess) -> TaskSet {
        let unfinished = self.shared.unfinished.load(SeqCst);
        let conflicts =
            |(bit, footprint): &&(TaskSet, Footprint)| bit & unfinished != 0 && footprint.conflicts_with(access);
        self.footprints.iter().filter(conflicts).fold(0, |all, (bit, _)| all | bit)
    }

    /// Returns when the owner may make this access itself.
    #[inline]
    pub fn wait_for(&mut self, pool: &Pool, access: &MemoryAccess) {
        if !access.addresses.is_empty() && !self.is_idle() {
            match self.conflicting(access) {
                0 => {}
                tasks => self.wait(pool, tasks),
            }
        }
    }

    /// Returns when every task has ended and has been dropped.
    #[inline]
    pub fn finish(&mut self, pool: &Pool) {
        if !self.footprints.is_empty() {
            self.wait(pool, TaskSet::MAX);
        }
    }

    fn wait(&mut self, pool: &Pool, tasks: TaskSet) {
        let shared = &self.shared;
        loop {
            let unfinished = shared.unfinished.load(SeqCst);
            if unfinished & tasks == 0 {
                return self.drop_ended();
            }
            if !shared.work_on_next(Runner::Owner(pool)) {
                wait_until(|| shared.unfinished.load(SeqCst) != unfinished);
            }
        }
    }

    /// Drops the tasks before the first unfinished one. A panic in any task goes on from here.
    pub fn drop_ended(&mut self) {
        let unfinished = self.shared.unfinished.load(SeqCst);
        let count = self.footprints.iter().take_while(|(bit, _)| bit & unfinished == 0).count();
        if count == 0 {
            return;
        }
        self.footprints.drain(..count);
        let mut state = self.shared.state.lock();
        state.nodes.drain(..count);
        if let Some(panic) = state.panic.take() {
            drop(state);
            resume_unwind(panic);
        }
    }
}

/// Jobs that have begun run to their end, since they use memory that may be freed after this.
impl Drop for Graph {
    fn drop(&mut self) {
        self.shared.abandon(&mut self.shared.state.lock());
        wait_until(|| self.shared.unfinished.load(SeqCst) == 0);
        self.shared.state.lock().nodes.clear();
    }
}

#[cfg(test)]
mod tests;
