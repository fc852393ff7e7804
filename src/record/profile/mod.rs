//! The counts of shaders' lines and branches, for `VKILN_COVERAGE` and the report.
//!
//! Each worker has its own counters for each module, which only its routines write, and without atomic operations. They
//! are summed when they are read. Every process adds to one lcov file, each time what it has counted since the last.

mod lcov;
mod page;
mod sources;

pub use page::section;

use super::shared::files::for_this_process;
use crate::abi::profile::Counter;
use crate::log::print;
use crate::os::files::without_signals;
use crate::os::process;
use crate::settings::SETTINGS;
use crate::spirv::{LineCounts, Profile, SpirvShader};
use lcov::Tracefile;
use parking_lot::Mutex;
use sources::Source;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

/// A process that is killed loses at most this much, unless writing takes so long that it must be rarer.
const WRITE_PERIOD: Duration = Duration::from_secs(1);
const WRITING_SHARE: u32 = 20;
/// After a fork, the owner of the lock may not exist.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const WORDS_PER_COUNTER: usize = size_of::<Counter>() / size_of::<u64>();

/// One worker's `Counter`s for one module.
pub struct Counters(Box<[AtomicU64]>);

impl Counters {
    pub fn address(&self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    fn add_into(&self, totals: &mut [Counter]) {
        for (total, [invocations, runs]) in totals.iter_mut().zip(self.0.as_chunks::<WORDS_PER_COUNTER>().0) {
            *total += Counter { invocations: invocations.load(Relaxed), runs: runs.load(Relaxed) };
        }
    }
}

struct CountedModule {
    profile: Arc<Profile>,
    /// The path that each of the module's files goes by in the lcov file.
    paths: BTreeMap<u32, PathBuf>,
    of_workers: Vec<Arc<Counters>>,
    /// What workers that are gone had counted.
    retired: Vec<Counter>,
}

impl CountedModule {
    fn totals(&mut self) -> Vec<Counter> {
        for counters in self.of_workers.extract_if(.., |counters| Arc::strong_count(counters) == 1) {
            // Reading the count orders nothing. With this, all that the worker did before it let go is seen.
            std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
            counters.add_into(&mut self.retired);
        }
        let mut totals = self.retired.clone();
        for counters in &self.of_workers {
            counters.add_into(&mut totals);
        }
        totals
    }
}

/// For each file, its lines that have code.
type Files = BTreeMap<PathBuf, BTreeMap<u32, LineCounts>>;

struct Registry {
    /// By their hashes.
    modules: BTreeMap<u128, CountedModule>,
    /// The text of each file, where it is known.
    texts: BTreeMap<PathBuf, String>,
    /// What the lcov file has of this process's counts, and which process that is.
    written: Tracefile,
    process: u32,
    next_write: Option<Instant>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    modules: BTreeMap::new(),
    texts: BTreeMap::new(),
    written: Tracefile::EMPTY,
    process: 0,
    next_write: None,
});

impl Registry {
    fn module(&mut self, shader: &SpirvShader, profile: &Arc<Profile>) -> &mut CountedModule {
        self.modules.entry(shader.module.hash).or_insert_with(|| {
            let retired = vec![Counter::default(); profile.counters];
            let mut paths = BTreeMap::new();
            for file in profile.lines(&retired).into_keys().map(|line| line.file) {
                paths.entry(file).or_insert_with(|| {
                    let Source { path, text } = Source::find(shader, file);
                    self.texts.extend(text.map(|text| (path.clone(), text)));
                    path
                });
            }
            CountedModule { profile: profile.clone(), paths, of_workers: Vec::new(), retired }
        })
    }

    fn files(&mut self) -> Files {
        let mut files = Files::new();
        for module in self.modules.values_mut() {
            let totals = module.totals();
            for (line, counts) in module.profile.lines(&totals) {
                files.entry(module.paths[&line.file].clone()).or_default().entry(line.number).or_default().add(&counts);
            }
        }
        files
    }

    /// What a forked child finds counted is its parent's to write.
    fn notice_fork(&mut self) {
        if std::mem::replace(&mut self.process, std::process::id()) != self.process {
            self.written = Tracefile::of(&self.files());
        }
    }

    fn write(&mut self) {
        static COMPLAINT: Once = Once::new();
        let Some(path) = SETTINGS.coverage.as_deref().map(for_this_process) else { return };
        self.notice_fork();
        let start = Instant::now();
        let counted = Tracefile::of(&self.files());
        if counted != self.written {
            match without_signals(|| counted.since(&self.written).add_to_file(&path)) {
                Ok(()) => self.written = counted,
                Err(error) => {
                    COMPLAINT.call_once(|| print(format_args!("cannot write VKILN_COVERAGE to {path:?}: {error}")))
                }
            }
        }
        self.next_write = Some(Instant::now() + WRITE_PERIOD.max(start.elapsed() * WRITING_SHARE));
    }
}

/// Makes a shader's lines known, so that they show even if it never runs.
pub fn note_shader(shader: &SpirvShader) {
    static FIRST: Once = Once::new();
    let Some(profile) = &shader.profile else { return };
    FIRST.call_once(|| process::at_exit(|_| write_now()));
    let mut registry = REGISTRY.lock();
    registry.notice_fork();
    registry.module(shader, profile);
}

/// A new worker's counters for the shader's module, if the shader counts.
pub fn new_counters(shader: &SpirvShader) -> Option<Arc<Counters>> {
    let profile = shader.profile.as_ref()?;
    let counters = Arc::new(Counters((0..WORDS_PER_COUNTER * profile.counters).map(|_| AtomicU64::new(0)).collect()));
    let mut registry = REGISTRY.lock();
    registry.notice_fork();
    registry.module(shader, profile).of_workers.push(counters.clone());
    Some(counters)
}

pub fn write_now() {
    if SETTINGS.coverage.is_some()
        && let Some(mut registry) = REGISTRY.try_lock_for(LOCK_PATIENCE)
    {
        registry.write();
    }
}

/// A submission has ended.
pub fn checkpoint() {
    if SETTINGS.coverage.is_some() {
        let mut registry = REGISTRY.lock();
        if registry.next_write.is_none_or(|time| Instant::now() >= time) {
            registry.write();
        }
    }
}
