//! What a thread needs to run routines, and the helpers that they call.

use super::counters::CountersByModule;
use super::tallies::Tallies;
use super::{Routine, Routines, atomics};
use crate::abi::descriptor::{ImageDescriptor, SamplerDescriptor};
use crate::abi::image::SharedArguments;
use crate::abi::{LANES, address_of};
use crate::ir::helper::{Helper, MAX_ROWS, Rows};
use crate::jit::{Context, Frame};
use crate::os::convention::routine_convention;
use crate::resource::BlockCache;
use crate::resource::residency;
use crate::routine::{Bindings, Key, Program, SharedKey, WorkerContext};
use crate::sanitizer::{Checker, Raised};
use crate::spirv::event::Event;
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::with_exposed_provenance;
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

const MAX_PINNED: usize = 512;

/// What chooses a shared image routine, all packed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SharedParameters {
    instruction: u32,
    image: u64,
    sampler: u32,
}

/// The addresses of a shader's `Program` and of its routine's arguments.
#[derive(Clone, Copy, Default)]
struct Running {
    program: u64,
    arguments: u64,
}

/// The shared image routines that a worker has at hand.
#[derive(Default)]
struct Pinned {
    routines: FxHashMap<SharedParameters, Routine<SharedKey>>,
    frame: Frame,
}

#[repr(C)]
pub struct Worker {
    context: WorkerContext,
    pub routines: Arc<Routines>,
    pinned: RefCell<Pinned>,
    running: Cell<Running>,
    /// The image instructions that the running shader has sent down the indirect path.
    indirect_accesses: Cell<u64>,
    checker: RefCell<Checker>,
    blocks: RefCell<BlockCache>,
    counters: RefCell<CountersByModule>,
    /// Whoever runs a compute shader must settle them before the dispatch ends.
    pub tallies: RefCell<Tallies>,
    panic: Cell<Option<Box<dyn Any + Send>>>,
}

impl Worker {
    pub fn new(routines: Arc<Routines>) -> Worker {
        let cancelled = address_of(&routines.cancelled);
        Worker {
            context: WorkerContext { helpers: Context { helper }, counters: Cell::new(0), cancelled },
            routines,
            pinned: RefCell::default(),
            running: Cell::default(),
            indirect_accesses: Cell::default(),
            checker: RefCell::default(),
            blocks: RefCell::default(),
            counters: RefCell::default(),
            tallies: RefCell::default(),
            panic: Cell::new(None),
        }
    }

    /// Runs a routine from its start or from where it was suspended, as `Executable::call` does.
    ///
    /// # Safety
    /// Every address in `arguments` must be valid for what the routine's key says that it does there.
    pub unsafe fn resume<K: Key>(
        &self,
        routine: &Routine<K>,
        arguments: &K::Arguments,
        frame: &mut Frame,
        token: u32,
    ) -> u32 {
        if let Some(shader) = routine.key.shader() {
            if shader.program.shader.profile.is_some() {
                self.context.counters.set(self.counters.borrow_mut().address_for(&shader.program.shader));
            }
            let program = address_of(Arc::as_ptr(&shader.program));
            self.running.set(Running { program, arguments: address_of(arguments) });
        }
        // SAFETY: the context is the start of this worker, as helpers expect, and the caller answers for the arguments.
        let token = unsafe {
            routine.executable(&self.routines).call(arguments, frame, std::ptr::from_ref(self).cast(), token)
        };
        if let Some(panic) = self.panic.take() {
            resume_unwind(panic);
        }
        if let Some(shader) = routine.key.shader()
            && self.indirect_accesses.get() != 0
        {
            shader.charge(self.indirect_accesses.take());
        }
        token
    }

    /// # Safety
    /// As for `resume`.
    pub unsafe fn run<K: Key>(&self, routine: &Routine<K>, arguments: &K::Arguments, frame: &mut Frame) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.resume(routine, arguments, frame, 0) };
    }

    /// # Safety
    /// A shader's routine must be running on this worker.
    unsafe fn event(&self, event: Event, rows: &mut Rows) {
        let running = self.running.get();
        // SAFETY: `resume` borrows the running shader and its arguments, which start with the address of its bindings.
        let (program, bindings) = unsafe {
            let bindings = *with_exposed_provenance::<u64>(running.arguments as usize);
            let program = &*with_exposed_provenance::<Program>(running.program as usize);
            (program, &*with_exposed_provenance::<Bindings>(bindings as usize))
        };
        self.checker.borrow_mut().answer(event, self.raised(program, bindings, rows));
    }

    /// What the sanitizer is told of a program that runs on this worker.
    pub fn raised<'a, 'b>(
        &self,
        program: &'a Program,
        bindings: &'a Bindings,
        rows: &'a mut Rows<'b>,
    ) -> Raised<'a, 'b> {
        let is_cancelled = self.routines.cancelled.load(Ordering::Relaxed) != 0;
        Raised { shader: &program.shader, sources: &program.sources, name: program, bindings, rows, is_cancelled }
    }

    /// Runs an image instruction through its shared routine. The rows after the addresses have an `ImageAccess`.
    ///
    /// # Safety
    /// The first four rows must have the addresses of an image's and a sampler's descriptor, each valid or all zeros.
    unsafe fn image(&self, instruction: u32, rows: &mut Rows) {
        self.indirect_accesses.update(|count| count + 1);
        let image = rows.get64(0, 0);
        let sampler = rows.get64(2, 0);
        // SAFETY: the caller vouches for both addresses.
        let parameters = unsafe {
            SharedParameters {
                instruction,
                image: with_exposed_provenance::<ImageDescriptor>(image as usize).read_unaligned().params,
                sampler: with_exposed_provenance::<SamplerDescriptor>(sampler as usize).read_unaligned().params,
            }
        };
        let Pinned { routines, frame } = &mut *self.pinned.borrow_mut();
        if routines.len() > MAX_PINNED {
            routines.clear();
        }
        let make = || Routine::new(SharedKey::new(instruction, parameters.image, parameters.sampler));
        let routine = routines.entry(parameters).or_insert_with(make);
        // A shared routine has the usual number of lanes, so wider callers are served in parts.
        let start = address_of(rows.words.as_mut_ptr());
        let row_bytes = 4 * rows.lanes as u32;
        for first in (0..rows.lanes).step_by(LANES) {
            let arguments = SharedArguments { image, sampler, rows: start + 4 * first as u64, row_bytes };
            // SAFETY: the rows are there, and the key was made from these descriptors.
            unsafe { self.run(routine, &arguments, frame) };
        }
    }

    /// A panic cannot unwind through machine code, so it is kept until the routine returns.
    fn holding_panics(&self, body: impl FnOnce()) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(body)) {
            self.panic.set(Some(panic));
        }
    }
}

fn find_absent_blocks(rows: &mut Rows) {
    for lane in 0..rows.lanes {
        let address = rows.get64(0, lane).wrapping_add_signed(rows.get(2, lane).cast_signed().into());
        rows.set(0, lane, if residency::is_hole(address) { !0 } else { 0 });
    }
}

fn read_clock(rows: &mut Rows) {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    let now = EPOCH.elapsed().as_nanos() as u64;
    for lane in 0..rows.lanes {
        rows.set64(0, lane, now);
    }
}

routine_convention! {
    /// # Safety
    /// As for `run_helper`.
    fn helper(context: *const Context, words: *mut u32, code: u64, lanes: usize) {
        // SAFETY: passed on to the caller.
        unsafe { run_helper(context, words, code, lanes) }
    }
}

/// # Safety
/// Only a routine that `Worker::resume` has called may call this, with the context that it was given.
#[inline(always)]
unsafe fn run_helper(context: *const Context, words: *mut u32, code: u64, lanes: usize) {
    // SAFETY: the context is the start of a worker.
    let worker = unsafe { &*context.cast::<Worker>() };
    // SAFETY: routines keep this many rows free in their frames.
    let words = unsafe { std::slice::from_raw_parts_mut(words, MAX_ROWS * lanes) };
    let rows = &mut Rows { words, lanes };
    match Helper::decode(code) {
        // SAFETY: the routine has masked off the lanes whose addresses are outside their buffer.
        Helper::Atomic { operation, wide, owned } => unsafe { atomics::run(operation, wide, owned, rows) },
        // SAFETY: the routine has set these bytes aside, and masked off the lanes whose queries are not initialized.
        Helper::RayQuery(step) => unsafe { super::ray_queries::run(step, rows) },
        // SAFETY: as for atomics, and the buffer lasts as long as the dispatch.
        Helper::Tally => unsafe { worker.tallies.borrow_mut().add(rows) },
        Helper::Fence => fence(Ordering::SeqCst),
        Helper::Absence => find_absent_blocks(rows),
        // SAFETY: the routine has brought every coordinate inside its level.
        Helper::Texels { format, taps } => unsafe { worker.blocks.borrow_mut().fetch(format, taps, rows.words, lanes) },
        Helper::Clock => read_clock(rows),
        // SAFETY: the routine has checked both addresses against the bound sets, or points them at zeros.
        Helper::Image { instruction } => worker.holding_panics(|| unsafe { worker.image(instruction, rows) }),
        Helper::Event { event } | Helper::Query { event } => {
            // SAFETY: only shaders raise events.
            worker.holding_panics(|| unsafe { worker.event(Event::decode(event), rows) })
        }
        pure => pure.evaluate(rows),
    }
}
