//! The order that atomics with release and acquire semantics give the invocations of one command.
//!
//! A vector clock for each of millions of invocations is out of reach, so one counter serves them all. An access is
//! ordered before another if its invocation has released since, and the other's has acquired something that was published
//! since. Every order of the memory model passes that test, and so do a few that it lacks.

use crate::sanitizer::workgroup::{Agent, Barriers};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// Times, or 0 for never.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    released: u32,
    /// The latest publication that an atomic has read.
    observed: u32,
    /// What had been observed at the last acquire.
    acquired: u32,
}

/// What control barriers pass on between the invocations of a workgroup.
#[derive(Default)]
struct Shared {
    latest: Knowledge,
    /// The most barriers that any release came after.
    last_release: Barriers,
}

#[derive(Default)]
struct State {
    now: u32,
    /// By address: when an invocation that had released last wrote there.
    publications: FxHashMap<u64, u32>,
    invocations: FxHashMap<[u32; 3], Knowledge>,
    workgroups: FxHashMap<[u32; 3], Shared>,
}

impl State {
    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn knowledge(&self, agent: Agent) -> Knowledge {
        let own = self.invocations.get(&agent.invocation).copied().unwrap_or_default();
        match self.workgroups.get(&agent.workgroup) {
            Some(Shared { latest, .. }) if agent.barriers != Barriers::default() => *latest,
            _ => own,
        }
    }

    fn update(&mut self, agent: Agent, change: impl Fn(&mut Knowledge)) {
        change(self.invocations.entry(agent.invocation).or_default());
        change(&mut self.workgroups.entry(agent.workgroup).or_default().latest);
    }
}

#[derive(Default)]
pub struct Handoffs(Mutex<State>);

impl Handoffs {
    pub fn now(&self) -> u32 {
        self.0.lock().now
    }

    pub fn release(&self, agent: Agent) {
        let mut state = self.0.lock();
        let time = state.tick();
        state.update(agent, |knowledge| knowledge.released = time);
        let shared = state.workgroups.entry(agent.workgroup).or_default();
        shared.last_release = shared.last_release.max(agent.barriers);
    }

    /// Comes before an atomic write.
    pub fn publish(&self, agent: Agent, address: u64) {
        let mut state = self.0.lock();
        if state.knowledge(agent).released != 0 {
            let time = state.tick();
            state.publications.insert(address, time);
        }
    }

    /// Comes after an atomic read.
    pub fn observe(&self, agent: Agent, address: u64) {
        let mut state = self.0.lock();
        if let Some(&time) = state.publications.get(&address) {
            state.update(agent, |knowledge| knowledge.observed = knowledge.observed.max(time));
        }
    }

    pub fn acquire(&self, agent: Agent) {
        let mut state = self.0.lock();
        let time = state.knowledge(agent).observed;
        if time != 0 {
            state.update(agent, |knowledge| knowledge.acquired = knowledge.acquired.max(time));
        }
    }

    /// Whether what `earlier` did at `time` comes before what `later` does now.
    pub fn orders(&self, earlier: Agent, time: u32, later: Agent) -> bool {
        let state = self.0.lock();
        let by_itself = state.invocations.get(&earlier.invocation).is_some_and(|own| own.released > time);
        let by_workgroup = state
            .workgroups
            .get(&earlier.workgroup)
            .is_some_and(|shared| shared.latest.released > time && shared.last_release.is_past(earlier.barriers));
        (by_itself || by_workgroup) && state.knowledge(later).acquired > time
    }
}
