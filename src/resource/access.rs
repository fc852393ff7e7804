//! Which memory a command reads and writes, told by address, so that commands that share none can run side by side.
//!
//! An access may name more than is touched, never less.

use super::{Span, Surface};
use parking_lot::Mutex;
use slab::Slab;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Debug)]
pub struct MemoryAccess {
    pub addresses: Range<u64>,
    /// If so, it may read as well.
    pub writes: bool,
}

impl MemoryAccess {
    pub fn of(span: Span, writes: bool) -> MemoryAccess {
        MemoryAccess::at(span.address(), span.len() as u64, writes)
    }

    pub fn at(address: u64, bytes: u64, writes: bool) -> MemoryAccess {
        MemoryAccess { addresses: address..address.saturating_add(bytes), writes }
    }

    pub fn of_surface(surface: &Surface, writes: bool) -> MemoryAccess {
        MemoryAccess::of(surface.first_to_last_texel(), writes)
    }

    /// Stands for accesses whose addresses cannot be known beforehand.
    pub fn anywhere(writes: bool) -> MemoryAccess {
        MemoryAccess { addresses: 0..u64::MAX, writes }
    }
}

static ALIASES: AtomicUsize = AtomicUsize::new(0);

/// Held by whatever may show bytes at a second address: sparse resources, and imported memory.
pub(super) struct Alias(());

impl Alias {
    pub fn new() -> Alias {
        ALIASES.fetch_add(1, Relaxed);
        Alias(())
    }
}

impl Drop for Alias {
    fn drop(&mut self) {
        ALIASES.fetch_sub(1, Relaxed);
    }
}

/// Whether different addresses are sure to be different bytes.
pub fn addresses_tell_all() -> bool {
    ALIASES.load(Relaxed) == 0
}

/// The addresses of the texels of each image view.
///
/// A descriptor that no shader uses may outlive its view, so the pointer in it cannot be followed beforehand. Its number
/// in this table can: at worst that finds the addresses of another view.
static VIEWS: Mutex<Slab<Range<u64>>> = Mutex::new(Slab::new());

/// The low byte of a tag is zero, so that none looks like a stamp of the sanitizer.
const TAG_SHIFT: u32 = 8;

/// A view's entry in the table, for as long as it lives.
pub(super) struct ViewEntry(usize);

impl ViewEntry {
    pub fn new(addresses: Range<u64>) -> ViewEntry {
        ViewEntry(VIEWS.lock().insert(addresses))
    }

    /// What its descriptors hold. Zero stands for no entry.
    pub fn tag(&self) -> u32 {
        u32::try_from((self.0 + 1) << TAG_SHIFT).unwrap_or(0)
    }
}

impl Drop for ViewEntry {
    fn drop(&mut self) {
        let mut views = VIEWS.lock();
        views.remove(self.0);
        if views.is_empty() {
            // Nothing may stay allocated when the library is unloaded.
            *views = Slab::new();
        }
    }
}

/// To the texels of the view with this tag.
pub(super) fn through_view(tag: u32, writes: bool) -> MemoryAccess {
    let addresses = (tag as usize >> TAG_SHIFT).checked_sub(1).and_then(|key| VIEWS.lock().get(key).cloned());
    addresses.map_or(MemoryAccess::anywhere(writes), |addresses| MemoryAccess { addresses, writes })
}
