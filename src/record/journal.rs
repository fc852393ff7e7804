//! What has happened so far, in bounded memory.

use super::gallery::Gallery;
use super::shared::outcome::Errors;
use crate::os::process::Ending;
use parking_lot::Mutex;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// The pages are kept about this fresh, so that a program that is killed leaves them behind.
pub const CHECKPOINT_PERIOD: Duration = Duration::from_secs(1);
/// The timeline ends after this many events. The totals go on.
const MAX_EVENTS: usize = 500_000;
/// Names beyond these, which a program with a label for each frame comes to, share one total.
const MAX_NAMES: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Submission,
    /// A render pass, or the dispatches or transfers in a row under one label.
    Pass,
    /// The draws or dispatches in a row that use the same shaders.
    Shaders,
    Compile,
    Present,
    Capture,
}

pub struct Event {
    pub kind: Kind,
    pub name: String,
    pub thread: i64,
    pub start: Instant,
    pub duration: Duration,
    pub commands: u64,
}

impl Event {
    pub fn on_this_thread(kind: Kind, name: String, start: Instant, duration: Duration, commands: u64) -> Event {
        let thread = crate::os::threads::current_id();
        Event { kind, name, thread, start, duration, commands }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub count: u64,
    pub commands: u64,
    pub time: Duration,
    /// The part of the time that went into compiling.
    pub compiling: Duration,
}

pub struct Journal {
    pub process: u32,
    pub command: Vec<OsString>,
    pub start: Instant,
    pub events: Vec<Event>,
    pub dropped_events: u64,
    pub threads: BTreeMap<i64, String>,
    pub totals: HashMap<(Kind, String), Total>,
    /// The sum over all threads.
    pub compiling: Duration,
    pub gallery: Gallery,
    pub ending: Ending,
    /// Whether the files lack something.
    pub is_unwritten: bool,
    /// When the files are next written while the program runs.
    pub checkpoint: Instant,
}

/// Apart from the journal, which is locked while pages are written.
pub static ERRORS: Mutex<Errors> = Mutex::new(Errors::NONE);

pub static JOURNAL: LazyLock<Mutex<Journal>> = LazyLock::new(|| {
    Mutex::new(Journal {
        process: std::process::id(),
        command: std::env::args_os().collect(),
        start: Instant::now(),
        events: Vec::new(),
        dropped_events: 0,
        threads: BTreeMap::new(),
        totals: HashMap::new(),
        compiling: Duration::ZERO,
        gallery: Gallery::default(),
        ending: Ending::Unknown,
        is_unwritten: false,
        checkpoint: Instant::now() + CHECKPOINT_PERIOD,
    })
});

impl Journal {
    /// `compiled_before` is what `compiling` was when the event started.
    pub fn add(&mut self, event: Event, compiled_before: Duration) {
        let is_numbered = matches!(event.kind, Kind::Submission | Kind::Present | Kind::Capture);
        let mut key = (event.kind, if is_numbered { String::new() } else { event.name.clone() });
        if self.totals.len() >= MAX_NAMES && !is_numbered && !self.totals.contains_key(&key) {
            key.1 = "Others".into();
        }
        let total = self.totals.entry(key).or_default();
        total.count += 1;
        total.commands += event.commands;
        total.time += event.duration;
        total.compiling += (self.compiling - compiled_before).min(event.duration);
        if event.kind == Kind::Compile {
            self.compiling += event.duration;
        }
        self.is_unwritten = true;
        if crate::settings::SETTINGS.trace.is_none() || self.events.len() == MAX_EVENTS {
            self.dropped_events += 1;
        } else {
            self.threads
                .entry(event.thread)
                .or_insert_with(|| std::thread::current().name().unwrap_or("program").into());
            self.events.push(event);
        }
    }

    /// The totals of one kind, the longest first.
    pub fn ranking(&self, kind: Kind) -> Vec<(&str, Total)> {
        let rows = self.totals.iter().filter(|(key, _)| key.0 == kind);
        let mut rows: Vec<_> = rows.map(|(key, total)| (key.1.as_str(), *total)).collect();
        rows.sort_by_key(|&(name, total)| (std::cmp::Reverse(total.time), name));
        rows
    }
}
