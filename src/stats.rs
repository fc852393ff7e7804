//! The process's totals.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Stats {
    pub routines_compiled: AtomicU64,
    pub routines_loaded: AtomicU64,
    pub routine_cache_hits: AtomicU64,
    pub compile_microseconds: AtomicU64,
    pub draws: AtomicU64,
    pub dispatches: AtomicU64,
    pub allocations: AtomicU64,
    pub submits: AtomicU64,
    pub presents: AtomicU64,
}

pub static STATS: Stats = Stats {
    routines_compiled: AtomicU64::new(0),
    routines_loaded: AtomicU64::new(0),
    routine_cache_hits: AtomicU64::new(0),
    compile_microseconds: AtomicU64::new(0),
    draws: AtomicU64::new(0),
    dispatches: AtomicU64::new(0),
    allocations: AtomicU64::new(0),
    submits: AtomicU64::new(0),
    presents: AtomicU64::new(0),
};

/// What `VKILN_STATS` gets.
pub fn json() -> String {
    let totals = [
        ("routines_compiled", &STATS.routines_compiled),
        ("routines_loaded", &STATS.routines_loaded),
        ("routine_cache_hits", &STATS.routine_cache_hits),
        ("compile_microseconds", &STATS.compile_microseconds),
        ("draws", &STATS.draws),
        ("dispatches", &STATS.dispatches),
        ("allocations", &STATS.allocations),
        ("submits", &STATS.submits),
        ("presents", &STATS.presents),
    ];
    let fields = totals.map(|(name, total)| format!("  \"{name}\": {}", total.load(Relaxed)));
    format!("{{\n{}\n}}\n", fields.join(",\n"))
}
