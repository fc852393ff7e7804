//! The commands of one queue that the workers are still busy with.
//!
//! A command is either *deferred* to here, or runs on the queue's thread once it has waited for each of its accesses.
//! Barriers play no part: the memory that commands touch orders them, so a missing barrier changes no result.

use super::Engine;
use crate::resource::{MemoryAccess, addresses_tell_all};
use crate::schedule::{Footprint, Graph, Numbers, Task};
use crate::settings::SETTINGS;
use std::sync::Arc;

pub struct Backlog {
    graph: Graph,
    pub engine: Arc<Engine>,
    may_overlap: bool,
}

impl Backlog {
    /// For the thread that calls this. `is_watched` says that someone looks at each command's result before the next.
    pub fn new(engine: Arc<Engine>, is_watched: bool) -> Backlog {
        Backlog { graph: Graph::new(SETTINGS.threads), engine, may_overlap: !is_watched && SETTINGS.threads > 1 }
    }

    /// Another for the same thread. The commands of one do not wait for those of the other.
    pub fn sibling(&self) -> Backlog {
        Backlog::new(self.engine.clone(), !self.may_overlap)
    }

    pub fn can_defer(&self) -> bool {
        self.may_overlap && addresses_tell_all()
    }

    /// If so, no access has to wait.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.graph.is_idle()
    }

    /// Has `work` take the numbers, on any threads, once all conflicting commands have ended.
    pub fn defer(
        &mut self,
        footprint: Footprint,
        numbers: Numbers,
        work: impl Fn(&Engine, &Numbers) + Send + Sync + 'static,
    ) {
        let engine = self.engine.clone();
        let work = Box::new(move |numbers: &Numbers| work(&engine, numbers));
        self.graph.add(&self.engine.pool, Task { footprint, numbers, work });
    }

    #[inline]
    pub fn wait_for(&mut self, access: MemoryAccess) {
        if addresses_tell_all() {
            self.graph.wait_for(&self.engine.pool, &access);
        } else {
            self.finish();
        }
    }

    #[inline]
    pub fn wait_for_all(&mut self, accesses: impl IntoIterator<Item = MemoryAccess>) {
        if !self.is_idle() {
            for access in accesses {
                self.wait_for(access);
            }
        }
    }

    #[inline]
    pub fn finish(&mut self) {
        self.graph.finish(&self.engine.pool);
    }

    /// Frees what the commands that have ended hold.
    pub fn drop_ended(&mut self) {
        self.graph.drop_ended();
    }
}
