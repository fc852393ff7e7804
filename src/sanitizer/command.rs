//! The commands that accesses belong to.

use super::order::Moment;
use super::races::{Handoffs, Races};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One execution of a command.
pub struct Command {
    /// Rises through the life of the process, from 1.
    pub number: u64,
    pub name: &'static str,
    /// The debug labels around it, the outermost first.
    pub labels: Option<Arc<str>>,
    pub moment: Moment,
    pub subpass: Option<Subpass>,
}

/// The subpass around a command, by numbers that no other has.
#[derive(Clone, Copy, PartialEq)]
pub struct Subpass {
    pub render_pass: u64,
    pub own: u64,
}

impl Command {
    pub fn new(moment: Moment, name: &'static str, labels: Option<Arc<str>>, subpass: Option<Subpass>) -> Command {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Command { number: COUNT.fetch_add(1, Relaxed) + 1, name, labels, moment, subpass }
    }

    /// Its labels, to follow something that is said of it.
    pub fn under_labels(&self) -> String {
        self.labels.as_ref().map_or(String::new(), |labels| format!(" under label {labels:?}"))
    }
}

impl std::fmt::Display for Command {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}{}", self.name, self.under_labels())
    }
}

/// What the invocations of one command share. Its shaders find it through their bindings.
pub struct Launch {
    pub command: Arc<Command>,
    /// The attachments that are being rendered to. Their latest texels may not be in memory.
    pub(super) rendered: Arc<[Range<u64>]>,
    pub(super) races: Races,
    pub(super) handoffs: Handoffs,
}

impl Launch {
    pub fn new(command: Arc<Command>, rendered: Arc<[Range<u64>]>) -> Launch {
        Launch { command, rendered, races: Races::default(), handoffs: Handoffs::default() }
    }
}
