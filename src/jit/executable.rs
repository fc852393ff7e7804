//! Executable memory, and calling into it.
//!
//! `cranelift-jit` owns the pages, since it knows each system's protections and instruction cache. No page is ever
//! writable and executable at once: a mapping is filled, sealed, and never changed again. So routines share pages only
//! by being copied together into a new mapping, which they can be since they are position-independent.

use super::{Code, Context, cranelift};
use crate::os::convention::routine_convention;
use crate::os::mapping::page_bytes;
use crate::os::unwinding::Registration;
use cranelift_codegen::ir::Signature;
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule, SystemMemoryProvider};
use cranelift_module::{Linkage, Module, ModuleResult, default_libcall_names};
use parking_lot::Mutex;
use std::sync::Arc;
use std::{fmt, io};

type Entry = routine_convention!(fn(*const u8, *mut u8, *const Context, *const u32, u32) -> u32);

/// Of each routine in a mapping: a cache line, which is more than the constants in its text need.
const ALIGNMENT: usize = 64;

/// Why the system gives no executable memory.
#[derive(Debug)]
pub struct Refusal(io::Error);

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let cause = match self.0.kind() {
            io::ErrorKind::PermissionDenied => {
                "a security policy forbids executable memory, which compiled shaders need. Look for systemd's \
                 MemoryDenyWriteExecute, SELinux's execmem or a seccomp filter"
            }
            _ => "there is no executable memory left. Look at the limits on memory, and at vm.max_map_count",
        };
        write!(out, "{cause}: {}", self.0)
    }
}

/// The system's pages, asked for all at once. By itself a module starts new pages for each function that does not fit.
struct Together {
    system: SystemMemoryProvider,
    bytes: usize,
    next: Option<usize>,
}

impl JITMemoryProvider for Together {
    fn allocate(&mut self, size: usize, alignment: u64, kind: JITMemoryKind) -> io::Result<*mut u8> {
        let address = match self.next {
            Some(next) => next,
            None => self.system.allocate(self.bytes, alignment, kind)?.expose_provenance(),
        };
        let taken = size.next_multiple_of(ALIGNMENT);
        self.bytes = self.bytes.checked_sub(taken).expect("all the texts were counted");
        self.next = Some(address + taken);
        Ok(std::ptr::with_exposed_provenance_mut(address))
    }

    unsafe fn free_memory(&mut self) {
        // SAFETY: the caller answers for it.
        unsafe { self.system.free_memory() }
    }

    fn finalize(&mut self, protection: BranchProtection) -> ModuleResult<()> {
        self.system.finalize(protection)
    }
}

/// Sealed pages of machine code, which are freed when this drops.
struct Mapping {
    /// Of each text.
    addresses: Vec<usize>,
    registration: Option<Registration>,
    /// The lock only makes it `Sync`. It is `None` only while it drops.
    module: Mutex<Option<JITModule>>,
}

impl Mapping {
    /// Each text has a name of its own, which the module tells to `perf record`.
    fn new(texts: &[(&str, &[u8])]) -> Result<Mapping, Refusal> {
        let isa = cranelift::isa(super::backend().level);
        let signature = Signature::new(isa.default_call_conv());
        let bytes = texts.iter().map(|(_, text)| text.len().next_multiple_of(ALIGNMENT)).sum();
        let mut builder = JITBuilder::with_isa(isa, default_libcall_names());
        builder.memory_provider(Box::new(Together { system: SystemMemoryProvider::new(), bytes, next: None }));
        let module = Mutex::new(Some(JITModule::new(builder)));
        let mut mapping = Mapping { addresses: Vec::new(), registration: None, module };
        let module = mapping.module.get_mut().as_mut().expect("it was just put there");
        // The module's error does not pass on the system's code.
        let refusal = |_| Refusal(io::Error::last_os_error());
        let mut functions = Vec::new();
        for &(name, text) in texts {
            let function = module.declare_function(name, Linkage::Local, &signature).map_err(refusal)?;
            module.define_function_bytes(function, ALIGNMENT as u64, text, &[]).map_err(refusal)?;
            functions.push(function);
        }
        module.finalize_definitions().map_err(refusal)?;
        let mut sealed = Vec::new();
        for (function, (_, text)) in functions.into_iter().zip(texts) {
            let start = module.get_finalized_function(function);
            mapping.addresses.push(start.expose_provenance());
            // SAFETY: the module has copied the text there.
            sealed.push(unsafe { std::slice::from_raw_parts(start, text.len()) });
        }
        // SAFETY: `Together` lays the texts out in order, and they are freed after the registration.
        mapping.registration = Some(unsafe { Registration::new(&sealed) }.map_err(Refusal)?);
        Ok(mapping)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.registration = None;
        if let Some(module) = self.module.get_mut().take() {
            // SAFETY: whoever runs or reads a routine borrows its `Executable`, and the last of those is gone.
            unsafe { module.free_memory() }
        }
    }
}

/// Finds out whether routines could run, before there is one.
pub fn try_executable_memory() -> Result<(), Refusal> {
    Mapping::new(&[("vkiln_trial", &[0; ALIGNMENT])]).map(drop)
}

/// A routine that can run. Its code is freed with the last routine of its mapping.
///
/// All workers read it for every call, so it shares no cache line with what one of them writes.
#[repr(align(64))]
pub struct Executable {
    /// For profilers.
    name: String,
    /// The address of the text.
    address: usize,
    length: usize,
    data: Vec<u32>,
    frame_bytes: u32,
    _mapping: Arc<Mapping>,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Scratch memory for one running routine.
#[derive(Default)]
pub struct Frame(Vec<CacheLine>);

impl Executable {
    /// A routine with pages of its own.
    pub fn new(name: String, code: &Code) -> Result<Executable, Refusal> {
        let mapping = Arc::new(Mapping::new(&[(&name, &code.text)])?);
        Ok(Executable {
            name,
            address: mapping.addresses[0],
            length: code.text.len(),
            data: code.data.clone(),
            frame_bytes: code.frame_bytes,
            _mapping: mapping,
        })
    }

    /// Copies of routines, which follow each other in one mapping. Their names must differ.
    pub fn together(routines: &[&Executable]) -> Result<Vec<Executable>, Refusal> {
        let texts: Vec<_> = routines.iter().map(|routine| (routine.name(), routine.text())).collect();
        let mapping = Arc::new(Mapping::new(&texts)?);
        let copies = routines.iter().zip(&mapping.addresses).map(|(&routine, &address)| Executable {
            name: routine.name.clone(),
            address,
            data: routine.data.clone(),
            _mapping: mapping.clone(),
            ..*routine
        });
        Ok(copies.collect())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn text(&self) -> &[u8] {
        // SAFETY: the text lies in the mapping, which is readable and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.address), self.length) }
    }

    pub fn code(&self) -> Code {
        Code { text: self.text().to_vec(), data: self.data.clone(), frame_bytes: self.frame_bytes }
    }

    /// The memory that these routines occupy, if they have a mapping to themselves.
    pub fn bytes_of<'a>(routines: impl IntoIterator<Item = &'a Executable>) -> usize {
        let mut text = 0;
        let mut rest = 0;
        for routine in routines {
            text += routine.length.next_multiple_of(ALIGNMENT);
            rest += size_of::<Executable>() + routine.name.len() + size_of_val(&routine.data[..]);
        }
        text.next_multiple_of(page_bytes()) + rest
    }

    /// Runs the routine from its start if `resume` is 0, or else from where it suspended and returned that number.
    /// Returns 0 when it has finished.
    ///
    /// # Safety
    /// `arguments` and `context` must be what the program that emitted the routine expects, with every address in
    /// them valid. A resumed routine must get the same frame and arguments again.
    pub unsafe fn call<T>(&self, arguments: *const T, frame: &mut Frame, context: *const Context, resume: u32) -> u32 {
        let lines = (self.frame_bytes as usize).div_ceil(64);
        if frame.0.len() < lines {
            frame.0.resize(lines, CacheLine([0; 64]));
        }
        // SAFETY: the text starts with a function of this signature, the frame is large enough, and the caller
        // answers for the rest.
        unsafe {
            let entry = std::mem::transmute::<*const u8, Entry>(self.text().as_ptr());
            entry(arguments.cast(), frame.0.as_mut_ptr().cast(), context, self.data.as_ptr(), resume)
        }
    }
}
