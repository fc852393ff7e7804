//! C's arrays, strings and `pNext` chains.

use crate::object::Result;
use crate::resource::Span;
use ash::vk::{self, TaggedStructure};
use std::ffi::{CStr, c_char, c_void};

/// Empty if the pointer is null.
pub unsafe fn slice<'a, T>(start: *const T, count: u32) -> &'a [T] {
    if start.is_null() || count == 0 { &[] } else { std::slice::from_raw_parts(start, count as usize) }
}

pub unsafe fn slice_mut<'a, T>(start: *mut T, count: u32) -> &'a mut [T] {
    if start.is_null() || count == 0 { &mut [] } else { std::slice::from_raw_parts_mut(start, count as usize) }
}

pub unsafe fn bytes<'a>(start: *const c_void, count: usize) -> &'a [u8] {
    if start.is_null() || count == 0 { &[] } else { std::slice::from_raw_parts(start.cast(), count) }
}

pub unsafe fn host_span(start: *const c_void, length: usize) -> Span {
    Span::new(start.cast_mut().cast(), length)
}

pub unsafe fn text<'a>(start: *const c_char) -> &'a str {
    if start.is_null() { "" } else { CStr::from_ptr(start).to_str().unwrap_or("") }
}

/// Each structure of a chain, with its type.
pub unsafe fn chain(first: *const c_void) -> impl Iterator<Item = (vk::StructureType, *mut c_void)> {
    let mut next = first.cast::<vk::BaseInStructure>();
    std::iter::from_fn(move || {
        let this = next;
        let header = next.as_ref()?;
        next = header.p_next;
        Some((header.s_type, this.cast_mut().cast()))
    })
}

pub unsafe fn find<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    chain(first).find(|link| link.0 == T::STRUCTURE_TYPE).map(|link| &*link.1.cast())
}

/// A chained structure, or one that is all zeros.
pub unsafe fn find_or_default<T: TaggedStructure + Copy + Default>(first: *const c_void) -> T {
    find(first).copied().unwrap_or_default()
}

/// Fills an output structure, if the chain has it.
pub unsafe fn fill<T: TaggedStructure>(first: *const c_void, write: impl FnOnce(&mut T)) {
    if let Some((_, structure)) = chain(first).find(|link| link.0 == T::STRUCTURE_TYPE) {
        write(&mut *structure.cast());
    }
}

/// The two-call idiom, for elements whose `sType` and `pNext` must be kept.
pub unsafe fn enumerate_into<T, U>(
    count: &mut u32,
    out: *mut T,
    items: impl IntoIterator<Item = U>,
    write: impl Fn(&mut T, U),
) -> Result {
    let mut items = items.into_iter();
    if out.is_null() {
        *count = items.count() as u32;
        return Ok(());
    }
    let mut written = 0;
    for (slot, item) in slice_mut(out, *count).iter_mut().zip(&mut items) {
        write(slot, item);
        written += 1;
    }
    *count = written;
    if items.next().is_some() { Err(vk::Result::INCOMPLETE) } else { Ok(()) }
}

pub unsafe fn enumerate<T>(count: &mut u32, out: *mut T, items: impl IntoIterator<Item = T>) -> Result {
    enumerate_into(count, out, items, |slot, item| *slot = item)
}
