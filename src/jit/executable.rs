//! Executable memory, and calling into it. No page is ever writable and executable at once.

use super::{Code, Context};
use std::io;

type Entry = unsafe extern "C" fn(*const u8, *mut u8, *const Context, *const u32, u32) -> u32;

/// A routine that can run. Dropping it frees its code.
pub struct Executable {
    text: *mut libc::c_void,
    length: usize,
    data: Vec<u32>,
    frame_bytes: u32,
}

// SAFETY: the mapping is read-only from `new` until `drop`, and belongs to this value alone.
unsafe impl Send for Executable {}
// SAFETY: as above.
unsafe impl Sync for Executable {}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Scratch memory for one running routine.
#[derive(Default)]
pub struct Frame(Vec<CacheLine>);

impl Executable {
    pub fn new(code: &Code) -> io::Result<Executable> {
        let (length, writable) = (code.text.len(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: a new anonymous mapping touches no existing memory.
        let text = unsafe {
            libc::mmap(std::ptr::null_mut(), length, writable, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0)
        };
        if text == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let executable = Executable { text, length, data: code.data.clone(), frame_bytes: code.frame_bytes };
        // SAFETY: the mapping is `length` bytes long, and nothing else refers to it yet.
        let status = unsafe {
            std::ptr::copy_nonoverlapping(code.text.as_ptr(), text.cast(), length);
            libc::mprotect(text, length, libc::PROT_READ | libc::PROT_EXEC)
        };
        if status == 0 { Ok(executable) } else { Err(io::Error::last_os_error()) }
    }

    pub fn address(&self) -> usize {
        self.text as usize
    }

    pub fn text(&self) -> &[u8] {
        // SAFETY: the mapping is readable and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.text.cast(), self.length) }
    }

    pub fn code(&self) -> Code {
        Code { text: self.text().to_vec(), data: self.data.clone(), frame_bytes: self.frame_bytes }
    }

    /// The memory that the routine occupies.
    pub fn bytes(&self) -> usize {
        self.length.next_multiple_of(4096) + 4 * self.data.len()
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
            let entry = std::mem::transmute::<*mut libc::c_void, Entry>(self.text);
            entry(arguments.cast(), frame.0.as_mut_ptr().cast(), context, self.data.as_ptr(), resume)
        }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: this is the mapping from `new`, and a call borrows `self`, so none is running.
        unsafe { libc::munmap(self.text, self.length) };
    }
}
