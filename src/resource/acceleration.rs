//! Acceleration structure objects. Each is a range of a buffer, and all that is built in it lives in those bytes.

use super::Span;
use crate::name::Name;
use ash::vk;
use parking_lot::RwLock;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// The structures that are alive and have memory.
struct Known {
    addresses_by_handle: BTreeMap<u64, u64>,
    /// Each address with a handle that has it. Structures may alias.
    addresses: BTreeSet<(u64, u64)>,
}

static KNOWN: RwLock<Known> = RwLock::new(Known { addresses_by_handle: BTreeMap::new(), addresses: BTreeSet::new() });

static CHANGES: AtomicU64 = AtomicU64::new(0);

/// Says that a structure may have been written or destroyed, or lost its memory.
pub fn note_change() {
    CHANGES.fetch_add(1, Ordering::Release);
}

/// While this stays the same, so does what the sanitizer has found of any structure.
pub fn changes() -> u64 {
    CHANGES.load(Ordering::Acquire)
}

pub fn address_of_handle(handle: u64) -> Option<u64> {
    KNOWN.read().addresses_by_handle.get(&handle).copied()
}

/// Whether a structure that has not been destroyed starts at this address.
pub fn exists_at(address: u64) -> bool {
    KNOWN.read().addresses.range((address, 0)..=(address, u64::MAX)).next().is_some()
}

pub struct AccelerationStructure {
    /// It may get its memory after the structure is created.
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub size: u64,
    pub name: Name,
    /// Its handle and its bytes, from when the buffer is first seen to have memory.
    bound: OnceLock<(u64, Span)>,
}

impl AccelerationStructure {
    pub fn new(buffer: vk::Buffer, offset: u64, size: u64) -> AccelerationStructure {
        AccelerationStructure { buffer, offset, size, name: Name::default(), bound: OnceLock::new() }
    }

    /// Its bytes. `of_buffer` gives those of its buffer, which are none until that has memory.
    pub fn span(&self, handle: u64, of_buffer: impl FnOnce() -> Span) -> Span {
        if let Some(&(_, span)) = self.bound.get() {
            return span;
        }
        let span = of_buffer().slice(self.offset, self.size);
        if span.address() != 0 {
            let mut known = KNOWN.write();
            known.addresses_by_handle.insert(handle, span.address());
            known.addresses.insert((span.address(), handle));
            _ = self.bound.set((handle, span));
            note_change();
        }
        span
    }
}

impl Drop for AccelerationStructure {
    fn drop(&mut self) {
        if let Some(&(handle, span)) = self.bound.get() {
            let mut known = KNOWN.write();
            known.addresses_by_handle.remove(&handle);
            known.addresses.remove(&(span.address(), handle));
            note_change();
        }
    }
}
