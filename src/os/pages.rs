//! Ranges of pages. Each system's `mapping` has what can be done with them.

pub const HUGE_PAGE: usize = 2 << 20;

/// Whole pages of this process.
#[derive(Clone, Copy)]
pub struct Pages {
    pub address: usize,
    pub length: usize,
}

impl Pages {
    pub(super) fn start(self) -> *mut std::ffi::c_void {
        std::ptr::with_exposed_provenance_mut(self.address)
    }
}
