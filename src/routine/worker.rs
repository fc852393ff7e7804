//! What a thread needs to run routines, and the helpers that they call.

use super::check::{Checker, Raised};
use super::image::shared::{SharedArguments, SharedKey};
use super::{Bindings, Key, Program, Routine, Routines, address_of, atomics};
use crate::ir::helper::{Helper, MAX_ROWS, Rows};
use crate::jit::{Context, Frame};
use crate::resource::BlockCache;
use crate::resource::descriptor::{ImageDescriptor, SamplerDescriptor};
use crate::spirv::event::Event;
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

const MAX_PINNED: usize = 512;

/// Shared image routines, by instruction and the parameters of the image and sampler.
#[derive(Default)]
struct Pinned {
    routines: FxHashMap<(u32, u64, u32), Routine<SharedKey>>,
    frame: Frame,
}

#[repr(C)]
pub struct Worker {
    context: Context,
    /// The address of `Routines::cancelled`.
    cancelled: u64,
    pub routines: Arc<Routines>,
    pinned: RefCell<Pinned>,
    /// The addresses of the `Program` and the arguments of the shader that is running.
    running: Cell<(u64, u64)>,
    /// The image instructions that it has sent down the indirect path.
    indirect_accesses: Cell<u64>,
    checker: RefCell<Checker>,
    blocks: RefCell<BlockCache>,
    /// A panic in a helper cannot unwind through machine code, so it waits here.
    panic: Cell<Option<Box<dyn Any + Send>>>,
}

impl Worker {
    pub(super) const CANCELLED_OFFSET: usize = std::mem::offset_of!(Worker, cancelled);

    pub fn new(routines: Arc<Routines>) -> Worker {
        let cancelled = address_of(&routines.cancelled);
        Worker {
            context: Context { helper },
            cancelled,
            routines,
            pinned: RefCell::default(),
            running: Cell::default(),
            indirect_accesses: Cell::default(),
            checker: RefCell::default(),
            blocks: RefCell::default(),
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
            self.running.set((address_of(Arc::as_ptr(&shader.program)), address_of(arguments)));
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

    fn event(&self, event: Event, rows: &mut Rows) {
        use std::ptr::with_exposed_provenance as at;
        let (program, arguments) = self.running.get();
        // SAFETY: only shaders raise events. `resume` borrows the running one and its arguments, which start with the
        // address of its bindings.
        let (program, bindings) =
            unsafe { (&*at::<Program>(program as usize), &*at::<Bindings>(*at::<u64>(arguments as usize) as usize)) };
        let is_cancelled = self.routines.cancelled.load(Ordering::Relaxed) != 0;
        self.checker.borrow_mut().answer(event, Raised { program, bindings, rows, is_cancelled });
    }

    /// The first four rows have the addresses of the descriptors, and the rest an `ImageAccess`.
    fn image(&self, instruction: u32, rows: &mut Rows) {
        self.indirect_accesses.update(|count| count + 1);
        let (image, sampler) = (rows.get64(0, 0), rows.get64(2, 0));
        // SAFETY: the routine has checked both addresses against the bound sets, or points them at zeros.
        let (image_params, sampler_params) = unsafe {
            let image = std::ptr::with_exposed_provenance::<ImageDescriptor>(image as usize).read_unaligned();
            (
                image.params,
                std::ptr::with_exposed_provenance::<SamplerDescriptor>(sampler as usize).read_unaligned().params,
            )
        };
        let Pinned { routines, frame } = &mut *self.pinned.borrow_mut();
        if routines.len() > MAX_PINNED {
            routines.clear();
        }
        let make = || Routine::new(SharedKey::new(instruction, image_params, sampler_params));
        let routine = routines.entry((instruction, image_params, sampler_params)).or_insert_with(make);
        // A shared routine has the usual number of lanes, so wider callers are served in parts.
        let (start, row_bytes) = (address_of(rows.words.as_mut_ptr()), 4 * rows.lanes as u32);
        for first in (0..rows.lanes).step_by(super::LANES) {
            let arguments = SharedArguments { image, sampler, rows: start + 4 * first as u64, row_bytes };
            // SAFETY: the rows are there, and the key was made from these descriptors.
            unsafe { self.run(routine, &arguments, frame) };
        }
    }
}

unsafe extern "C" fn helper(context: *const Context, words: *mut u32, code: u64, lanes: usize) {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    // SAFETY: routines are only called by `Worker::resume`, and keep this many rows free in their frames.
    let (worker, words) =
        unsafe { (&*context.cast::<Worker>(), std::slice::from_raw_parts_mut(words, MAX_ROWS * lanes)) };
    let rows = &mut Rows { words, lanes };
    match Helper::decode(code) {
        // SAFETY: the routine has masked off the lanes whose addresses are outside their buffer.
        Helper::Atomic { operation, wide, owned } => unsafe { atomics::run(operation, wide, owned, rows) },
        Helper::Fence => fence(Ordering::SeqCst),
        Helper::Absence => {
            let is_resident = crate::resource::residency();
            for lane in 0..lanes {
                let address = rows.get64(0, lane).wrapping_add(rows.get(2, lane).into());
                rows.set(0, lane, if is_resident(address) { 0 } else { !0 });
            }
        }
        // SAFETY: the routine has brought every coordinate inside its level.
        Helper::Texels { format, taps } => unsafe { worker.blocks.borrow_mut().fetch(format, taps, rows.words, lanes) },
        Helper::Clock => {
            let now = EPOCH.elapsed().as_nanos() as u64;
            (0..lanes).for_each(|lane| rows.set64(0, lane, now));
        }
        Helper::Image { instruction } => {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| worker.image(instruction, rows))) {
                worker.panic.set(Some(panic));
            }
        }
        Helper::Event { event } | Helper::Query { event } => {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| worker.event(Event::decode(event), rows))) {
                worker.panic.set(Some(panic));
            }
        }
        pure => pure.evaluate(rows),
    }
}
