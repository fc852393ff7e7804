//! How commands on acceleration structures reach the application's memory.

use crate::bvh::Header;
use crate::resource::{Span, acceleration, addresses};
use bytemuck::Pod;

/// Whether a command's addresses are the device's or the host's. Having one stands for Vulkan's rule that the memory of
/// a running command stays alive, and that nothing else writes what the command reads or touches what it writes.
#[derive(Clone, Copy)]
pub struct Addresses {
    are_pointers: bool,
}

impl Addresses {
    /// # Safety
    /// The application keeps that rule.
    pub const unsafe fn of_device() -> Addresses {
        Addresses { are_pointers: false }
    }

    /// # Safety
    /// The application keeps that rule, and each of its pointers is good for as many bytes as the command implies.
    pub const unsafe fn of_host() -> Addresses {
        Addresses { are_pointers: true }
    }

    /// The bytes at an address. `implied` is how many the command's other parameters promise. The device knows where
    /// its allocations end, and so needs no promise: it forgives a `maxVertex` that is too low, as GPUs do.
    pub(super) fn span(self, address: u64, implied: u64) -> Span {
        // SAFETY: whoever made this value has promised so.
        unsafe {
            if self.are_pointers { Span::at_address(address, implied) } else { addresses::rest_of_allocation(address) }
        }
    }

    /// The bytes from the start of the structure that an instance refers to, by its handle or by its address. None, if
    /// the reference is null or leads nowhere.
    pub(super) fn referred_to(self, reference: u64) -> Span {
        let address = if self.are_pointers { acceleration::address_of_handle(reference) } else { None };
        let structure = Addresses { are_pointers: false }.span(address.unwrap_or(reference), 0);
        if structure.len() < size_of::<Header>() { Span::default() } else { structure }
    }

    /// Lends the start of a span as `count` values. Nothing, if it is too short or not aligned for them.
    pub(super) fn lend<T: Pod, R>(self, span: Span, count: usize, work: impl FnOnce(&mut [T]) -> R) -> Option<R> {
        if count == 0 {
            return Some(work(&mut []));
        }
        let start = span.checked(0, count.checked_mul(size_of::<T>())?)?.cast::<T>();
        // SAFETY: the values lie in the span, any bytes are a `Pod`, and by Vulkan's rule nothing else uses them.
        start.is_aligned().then(|| work(unsafe { std::slice::from_raw_parts_mut(start, count) }))
    }
}

/// The header of the structure that has been built in these bytes, if one has.
pub(super) fn built_header(structure: Span) -> Option<Header> {
    let header: Header = structure.read(0);
    (header.content().is_some() && header.bytes() <= structure.len()).then_some(header)
}

pub(super) fn part(structure: Span, bytes: std::ops::Range<usize>) -> Span {
    structure.slice(bytes.start as u64, bytes.len() as u64)
}
