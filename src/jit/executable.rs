//! Executable memory, and calling into it.
//!
//! `cranelift-jit` owns the pages, since it knows each system's protections and instruction cache. No page is ever
//! writable and executable at once: a mapping is filled, sealed, and never changed again. So routines share pages only
//! by being copied together into a new mapping, which they can be since they are position-independent.

use super::{Code, Context, cranelift};
use crate::os::convention::routine_convention;
use crate::os::mapping::page_bytes;
use cranelift_codegen::ir::Signature;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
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

/// Sealed pages of machine code, which are freed when this drops.
struct Mapping {
    address: usize,
    /// The lock only makes it `Sync`. It is `None` only while it drops.
    module: Mutex<Option<JITModule>>,
}

impl Mapping {
    fn new(text: &[u8]) -> Result<Mapping, Refusal> {
        let isa = cranelift::isa(super::backend().level);
        let signature = Signature::new(isa.default_call_conv());
        let module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
        let mut mapping = Mapping { address: 0, module: Mutex::new(Some(module)) };
        let module = mapping.module.get_mut().as_mut().expect("it was just put there");
        // All the routines are one function to the module, which would start new pages for each that does not fit.
        let function = module.declare_anonymous_function(&signature).expect("it has no name that could clash");
        // Only a call to the system can fail here, and the module's error does not pass its code on.
        let refusal = |_| Refusal(io::Error::last_os_error());
        module.define_function_bytes(function, ALIGNMENT as u64, text, &[]).map_err(refusal)?;
        module.finalize_definitions().map_err(refusal)?;
        mapping.address = module.get_finalized_function(function).expose_provenance();
        Ok(mapping)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().take() {
            // SAFETY: whoever runs or reads a routine borrows its `Executable`, and the last of those is gone.
            unsafe { module.free_memory() }
        }
    }
}

/// Finds out whether routines could run, before there is one.
pub fn try_executable_memory() -> Result<(), Refusal> {
    Mapping::new(&[0; ALIGNMENT]).map(drop)
}

/// A routine that can run. Its code is freed with the last routine of its mapping.
pub struct Executable {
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
    pub fn new(code: &Code) -> Result<Executable, Refusal> {
        Ok(Executable::together(std::slice::from_ref(code))?.remove(0))
    }

    /// Routines that follow each other in one mapping.
    pub fn together(codes: &[Code]) -> Result<Vec<Executable>, Refusal> {
        let mut offsets = Vec::with_capacity(codes.len());
        let mut text = Vec::new();
        for code in codes {
            text.resize(text.len().next_multiple_of(ALIGNMENT), 0);
            offsets.push(text.len());
            text.extend_from_slice(&code.text);
        }
        let mapping = Arc::new(Mapping::new(&text)?);
        let executables = codes.iter().zip(offsets).map(|(code, offset)| Executable {
            address: mapping.address + offset,
            length: code.text.len(),
            data: code.data.clone(),
            frame_bytes: code.frame_bytes,
            _mapping: mapping.clone(),
        });
        Ok(executables.collect())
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
            rest += size_of::<Executable>() + size_of_val(&routine.data[..]);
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
