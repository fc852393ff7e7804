//! The routine cache: bounded in bytes, and compiling each key once however many threads ask.

mod resident;

use super::disk;
use crate::ir::Function;
use crate::jit::store::RoutineStore;
use crate::jit::{Code, Executable, backend};
use crate::log::{self, info};
use crate::os::files::without_signals;
use crate::record;
use crate::routine::{Key, hash};
use crate::schedule::WORKER_STACK;
use crate::settings::Topic;
use crate::stats::STATS;
use parking_lot::Mutex;
use resident::Resident;
use rustc_hash::FxHashMap;
use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// A key, and its code once that has been asked for. Holding it keeps the code alive.
pub struct Routine<K> {
    pub key: K,
    executable: OnceLock<Arc<Executable>>,
}

impl<K: Key> Routine<K> {
    pub fn new(key: K) -> Routine<K> {
        Routine { key, executable: OnceLock::new() }
    }

    pub fn is_ready(&self) -> bool {
        self.executable.get().is_some()
    }

    pub fn executable(&self, routines: &Routines) -> &Executable {
        self.executable.get_or_init(|| routines.get(&self.key))
    }
}

/// Whoever finds it empty fills it, and the others wait.
type Awaited = Arc<OnceLock<Arc<Executable>>>;

#[derive(Default)]
struct Entries {
    resident: Resident,
    /// The routines that are being compiled or loaded.
    awaited: FxHashMap<u128, Awaited>,
    /// The pipeline cache of the latest shader. Routines without a shader of their own join it.
    store: std::sync::Weak<RoutineStore>,
}

#[derive(Default)]
pub struct Routines {
    entries: Mutex<Entries>,
    /// Non-zero once running routines must stop.
    pub cancelled: AtomicU32,
}

impl Routines {
    /// Whether the routine is in memory.
    pub fn has<K: Key>(&self, key: &K) -> bool {
        self.entries.lock().resident.get(hash_of(key)).is_some()
    }

    fn get<K: Key>(&self, key: &K) -> Arc<Executable> {
        let hash = hash_of(key);
        let mut entries = self.entries.lock();
        if let Some(shader) = key.shader() {
            entries.store = shader.program.store.clone();
        }
        let store = entries.store.upgrade();
        let mut is_new = false;
        let executable = match entries.resident.get(hash) {
            Some(executable) => {
                drop(entries);
                executable
            }
            None => {
                let awaited = entries.awaited.entry(hash).or_default().clone();
                drop(entries);
                let executable = awaited.get_or_init(|| {
                    is_new = true;
                    self.bring_in(key, hash, store.as_deref())
                });
                executable.clone()
            }
        };
        if !is_new {
            STATS.routine_cache_hits.fetch_add(1, Relaxed);
        }
        if let Some(store) = store {
            store.add(hash, || executable.code());
        }
        executable
    }

    /// Loads or compiles a routine, and makes it resident.
    fn bring_in<K: Key>(&self, key: &K, hash: u128, store: Option<&RoutineStore>) -> Arc<Executable> {
        let stored = store.and_then(|store| store.get(hash)).or_else(|| disk::read(hash).map(Arc::new));
        STATS.routines_loaded.fetch_add(stored.is_some().into(), Relaxed);
        STATS.routine_cache_hits.fetch_add(stored.is_some().into(), Relaxed);
        let code = stored.unwrap_or_else(|| {
            let (_, code) = compile(key);
            disk::keep(hash, &code);
            Arc::new(code)
        });
        let name = format!("vkiln_{}_{:08x}", K::KIND, hash as u32);
        let executable = Arc::new(Executable::new(name, &code).unwrap_or_else(|refusal| panic!("{refusal}")));
        announce(&executable);
        let mut entries = self.entries.lock();
        entries.awaited.remove(&hash);
        entries.resident.insert(hash, executable.clone(), announce);
        executable
    }
}

impl Drop for Routines {
    fn drop(&mut self) {
        disk::write_kept();
    }
}

/// What a routine is stored under.
fn hash_of<K: Key>(key: &K) -> u128 {
    hash(&(env!("VKILN_BUILD_ID"), backend(), K::KIND, key))
}

/// Compiles a routine ahead of its use.
pub fn compile_into<K: Key>(store: &RoutineStore, key: &K) {
    store.add(hash_of(key), || translate(key).1);
}

/// A routine's optimised IR and its machine code, for an application's thread.
pub fn translate<K: Key>(key: &K) -> (Function, Code) {
    std::thread::scope(|scope| {
        // Folding needs the default floating-point mode, and emitting a deep stack. The caller may have neither.
        let compiler = std::thread::Builder::new().stack_size(WORKER_STACK).spawn_scoped(scope, || {
            crate::os::cpu::reset_float_mode();
            compile(key)
        });
        compiler.expect("no thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn compile<K: Key>(key: &K) -> (Function, Code) {
    let name = || key.shader().map_or(K::KIND.into(), |it| format!("{}: {}", K::KIND, it.program.short_name()));
    let _span = record::span(record::Kind::Compile, name);
    let start = std::time::Instant::now();
    let (mut function, ()) = crate::ir::build(key.lanes(), || key.emit());
    function.optimize(|pass, function| {
        if log::wants(Topic::Ir) {
            log::print(format_args!("{} routine after {pass}:\n{function}", K::KIND));
        }
    });
    let code = backend().compile(&function);
    if log::wants(Topic::Asm) {
        log::print(format_args!("{} routine as machine code:\n{}", K::KIND, crate::jit::disassemble(&code.text)));
    }
    STATS.routines_compiled.fetch_add(1, Relaxed);
    STATS.compile_microseconds.fetch_add(start.elapsed().as_micros() as u64, Relaxed);
    info!(
        "compiled a {} routine: {} operations, {} bytes, {:.2?}",
        K::KIND,
        function.insts.len(),
        code.text.len(),
        start.elapsed()
    );
    (function, code)
}

/// Names a routine for `perf`, on request.
fn announce(executable: &Executable) {
    if log::wants(Topic::Perf) {
        let line = format!("{:x} {:x} {}\n", executable.address(), executable.text().len(), executable.name());
        let map =
            std::fs::File::options().append(true).create(true).open(format!("/tmp/perf-{}.map", std::process::id()));
        if let Err(error) = map.and_then(|mut map| without_signals(|| map.write_all(line.as_bytes()))) {
            log::fault!("cannot write the perf map: {error}");
        }
    }
}
