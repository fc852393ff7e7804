//! The synchronization operations of all queues in the order that they ran, and what they order.
//!
//! A barrier costs nothing here but its entry. Only when two accesses meet in memory are the entries between them
//! followed, as the specification chains them.

use super::scope::{Dependency, Effect, NO_STAGE, Operation};
use ash::vk::PipelineStageFlags2 as Stages;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Past this many entries, the oldest work counts as settled.
const MAX_ENTRIES: usize = 1 << 16;

/// The handle of a queue, event, semaphore or fence.
pub type Handle = u64;

/// When a command ran.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub queue: Handle,
    /// How many entries the timeline had.
    pub epoch: u64,
}

/// For some queues: an epoch before which all their work is done.
#[derive(Clone, Default)]
pub struct Clock(FxHashMap<Handle, u64>);

impl Clock {
    pub fn raise(&mut self, queue: Handle, epoch: u64) {
        let known = self.0.entry(queue).or_default();
        *known = epoch.max(*known);
    }

    pub fn join(&mut self, other: &Clock) {
        for (&queue, &epoch) in &other.0 {
            self.raise(queue, epoch);
        }
    }

    fn has_passed(&self, moment: Moment) -> bool {
        self.0.get(&moment.queue).is_some_and(|&epoch| moment.epoch < epoch)
    }
}

/// Stages are those of a `Scope`.
pub enum Entry {
    /// With events, the first scope is that of the commands that set them.
    Barrier {
        dependencies: Arc<[Dependency]>,
        events: Vec<Handle>,
    },
    /// Of an event or a semaphore. It serves the waits for values past `above`.
    Signal {
        object: Handle,
        stages: Stages,
        above: u64,
    },
    Wait {
        semaphore: Handle,
        stages: Stages,
        value: u64,
    },
    /// Orders nothing, and only ends an epoch.
    Fence,
}

/// What is missing between two accesses.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Gap {
    Execution,
    Availability,
    Visibility,
}

#[derive(Default)]
pub struct Timeline {
    entries: VecDeque<(Handle, Entry)>,
    /// The epoch of the first entry.
    start: u64,
    /// Everything before this epoch is settled, on every queue.
    horizon: u64,
    /// The work that the host had seen done before it submitted what now runs.
    settled: Clock,
}

impl Timeline {
    pub fn epoch(&self) -> u64 {
        self.start + self.entries.len() as u64
    }

    pub fn push(&mut self, queue: Handle, entry: Entry) {
        self.entries.push_back((queue, entry));
        if self.entries.len() > MAX_ENTRIES {
            self.drop_first();
            self.horizon = self.start;
        }
    }

    fn drop_first(&mut self) {
        self.entries.pop_front();
        self.start += 1;
    }

    /// Whether all work from now on comes after this moment, and sees what was written then.
    pub fn is_settled(&self, moment: Moment) -> bool {
        moment.epoch < self.horizon || self.settled.has_passed(moment)
    }

    pub fn settle(&mut self, clock: &Clock) {
        self.settled.join(clock);
    }

    pub fn settle_everything(&mut self) {
        let start = self.epoch() + 1;
        *self = Timeline { start, horizon: start, ..Timeline::default() };
    }

    /// A chain starts with an entry of the earlier access's own queue, which settles no sooner than that access. So no
    /// chain that matters loses a link.
    pub fn forget_settled(&mut self) {
        while self.entries.front().is_some_and(|&(queue, _)| self.is_settled(Moment { queue, epoch: self.start })) {
            self.drop_first();
        }
    }

    /// Finds what fails to order two accesses of an address, and narrows `alike` to addresses with the same answer.
    pub fn gap(&self, earlier: Timed, later: Timed, address: u64, alike: &mut Range<u64>) -> Option<Gap> {
        let transitions = [earlier, later].map(|access| access.operation.effect == Effect::Transition);
        let are_in_order = transitions == [true; 2] && earlier.moment.queue == later.moment.queue;
        if self.is_settled(earlier.moment) || are_in_order {
            return None;
        }
        let mut chain = Chain::new(earlier, later, address, alike);
        // A transition is a part of the barrier at its epoch.
        for epoch in earlier.moment.epoch.max(self.start)..later.moment.epoch + u64::from(transitions[1]) {
            let Some((queue, entry)) = self.entries.get((epoch - self.start) as usize) else { break };
            chain.follow(Moment { queue: *queue, epoch }, entry);
            chain.gap()?;
        }
        chain.gap()
    }
}

/// An access, as far as its order goes.
#[derive(Clone, Copy)]
pub struct Timed {
    pub moment: Moment,
    pub operation: Operation,
}

/// All that is known to come after one access, on the way to another.
struct Chain<'a> {
    earlier: Timed,
    later: Timed,
    address: u64,
    alike: &'a mut Range<u64>,
    /// The stages of each queue that wait for the earlier access.
    waiting: SmallVec<[(Handle, Stages); 2]>,
    /// The events and semaphores that have been signalled after it, each with `Signal::above`.
    signalled: SmallVec<[(Handle, u64); 2]>,
    is_available: bool,
    /// To the later access.
    is_visible: bool,
}

impl<'a> Chain<'a> {
    fn new(earlier: Timed, later: Timed, address: u64, alike: &'a mut Range<u64>) -> Chain<'a> {
        let effect = earlier.operation.effect;
        Chain {
            earlier,
            later,
            address,
            alike,
            waiting: SmallVec::new(),
            signalled: SmallVec::new(),
            is_available: !effect.writes() || effect == Effect::Transition,
            // By the memory model, only a read needs a write to be visible.
            is_visible: !effect.writes() || later.operation.effect.writes(),
        }
    }

    fn gap(&self) -> Option<Gap> {
        if !self.waiting_on(self.later.moment.queue).intersects(self.later.operation.stages) {
            Some(Gap::Execution)
        } else if !self.is_available {
            Some(Gap::Availability)
        } else if !self.is_visible {
            Some(Gap::Visibility)
        } else {
            None
        }
    }

    fn waiting_on(&self, queue: Handle) -> Stages {
        self.waiting.iter().find(|(known, _)| *known == queue).map_or(Stages::NONE, |&(_, stages)| stages)
    }

    fn add_waiting(&mut self, queue: Handle, stages: Stages) {
        match self.waiting.iter_mut().find(|(known, _)| *known == queue) {
            Some((_, known)) => *known |= stages,
            None => self.waiting.push((queue, stages)),
        }
    }

    /// The stages by which a first scope on this queue takes in the earlier access.
    fn sources_on(&self, queue: Handle) -> Stages {
        let own = if queue == self.earlier.moment.queue { self.earlier.operation.stages } else { Stages::NONE };
        own | self.waiting_on(queue)
    }

    fn has_signalled(&self, object: Handle, value: u64) -> bool {
        self.signalled.iter().any(|&(known, above)| known == object && above < value)
    }

    fn covers(&mut self, dependency: &Dependency) -> bool {
        let Some(ranges) = &dependency.memory else { return true };
        for edge in ranges.iter().flat_map(|range| [range.start, range.end]) {
            if edge <= self.address {
                self.alike.start = self.alike.start.max(edge);
            } else {
                self.alike.end = self.alike.end.min(edge);
            }
        }
        ranges.iter().any(|range| range.contains(&self.address))
    }

    fn follow(&mut self, moment: Moment, entry: &Entry) {
        match *entry {
            Entry::Barrier { ref dependencies, ref events } => self.follow_barrier(moment, dependencies, events),
            Entry::Signal { object, stages, above } => {
                if stages.intersects(self.sources_on(moment.queue)) && !self.has_signalled(object, u64::MAX) {
                    self.signalled.push((object, above));
                }
            }
            Entry::Wait { semaphore, stages, value } => {
                if self.has_signalled(semaphore, value) {
                    self.add_waiting(moment.queue, stages);
                    self.is_available = true;
                    self.is_visible = true;
                }
            }
            Entry::Fence => {}
        }
    }

    /// The dependencies of one command do not chain with each other.
    fn follow_barrier(&mut self, moment: Moment, dependencies: &[Dependency], events: &[Handle]) {
        let is_transition_of = |access: Timed| access.operation.effect == Effect::Transition && access.moment == moment;
        let sources = self.sources_on(moment.queue);
        let follows_event = events.iter().any(|&event| self.has_signalled(event, u64::MAX));
        let mut followed = SmallVec::<[&Dependency; 4]>::new();
        for dependency in dependencies {
            let is_followed = if is_transition_of(self.earlier) {
                self.covers(dependency)
            } else if events.is_empty() {
                dependency.first.stages.intersects(sources)
            } else {
                follows_event
            };
            if is_followed {
                followed.push(dependency);
            }
        }
        for dependency in &followed {
            self.add_waiting(moment.queue, dependency.second.stages);
            if !self.is_available && dependency.first.has_access(self.earlier.operation) {
                self.is_available = self.covers(dependency);
            }
        }
        for dependency in &followed {
            let is_wanted = self.is_available && !self.is_visible && moment.queue == self.later.moment.queue;
            if is_wanted && dependency.second.has_access(self.later.operation) {
                self.is_visible = self.covers(dependency);
            }
        }
        if is_transition_of(self.later) && !followed.is_empty() {
            self.add_waiting(moment.queue, NO_STAGE);
        }
    }
}
