//! A range of bytes, with every access checked against its length.
//!
//! There are two kinds. Memory that the driver owns hands out only a [`BorrowedSpan`], which cannot outlive it. A
//! plain [`Span`] lives on a promise, usually Vulkan's rule that the application keeps memory alive while commands use
//! it, and making one is `unsafe`. Neither makes a Rust reference to the bytes, since the application may share them.
//!
//! A span drops what is written to the holes of a sparse resource. Whoever writes by its address must ask `is_hole`.

use super::residency;
use crate::os::mapping::{Mapping, Pages};
use bytemuck::Pod;
use std::marker::PhantomData;

/// Stands for whoever has promised to keep the bytes of a [`Span`] alive.
#[derive(Clone, Copy, PartialEq)]
pub struct Promised;

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Span<Keeper = Promised> {
    start: *mut u8,
    length: usize,
    keeper: PhantomData<Keeper>,
}

pub type BorrowedSpan<'a> = Span<&'a ()>;

// SAFETY: the memory belongs to no thread, and the application orders the accesses.
unsafe impl<Keeper> Send for Span<Keeper> {}
// SAFETY: as above.
unsafe impl<Keeper> Sync for Span<Keeper> {}

impl Default for Span {
    fn default() -> Span {
        Span::of(std::ptr::dangling_mut(), 0)
    }
}

impl<'a> BorrowedSpan<'a> {
    pub fn of_mapping(mapping: &'a Mapping) -> BorrowedSpan<'a> {
        // SAFETY: the pages stay mapped while the mapping is borrowed.
        unsafe { Span::of_pages(mapping.pages()) }.borrowed()
    }

    /// # Safety
    /// The owner must keep the bytes for as long as the result, or any part of it, is used.
    pub unsafe fn detach(self) -> Span {
        Span::of(self.start, self.length)
    }
}

impl Span {
    /// Where routines find the length. The address comes first.
    pub const LENGTH_OFFSET: usize = std::mem::offset_of!(Span, length);

    /// # Safety
    /// The bytes must be valid for as long as this span, or any part of it, is used.
    pub unsafe fn new(start: *mut u8, length: usize) -> Span {
        if start.is_null() { Span::default() } else { Span::of(start, length) }
    }

    /// # Safety
    /// As for `new`.
    pub unsafe fn at_address(address: u64, length: u64) -> Span {
        // SAFETY: the caller vouches for the bytes.
        unsafe { Span::new(std::ptr::with_exposed_provenance_mut(address as usize), length as usize) }
    }

    /// # Safety
    /// As for `new`.
    pub unsafe fn of_pages(pages: Pages) -> Span {
        // SAFETY: the caller vouches for the bytes.
        unsafe { Span::at_address(pages.address as u64, pages.length as u64) }
    }

    /// The same bytes, for no longer than `'a`.
    pub fn borrowed<'a>(self) -> BorrowedSpan<'a> {
        Span::of(self.start, self.length)
    }
}

impl<Keeper: Copy> Span<Keeper> {
    fn of(start: *mut u8, length: usize) -> Self {
        Span { start, length, keeper: PhantomData }
    }

    /// For a span of whole pages, or for advice about pages.
    pub fn pages(self) -> Pages {
        Pages { address: self.address() as usize, length: self.length }
    }

    pub fn len(self) -> usize {
        self.length
    }

    pub fn pointer(self) -> *mut u8 {
        self.start
    }

    pub fn address(self) -> u64 {
        if self.length == 0 { 0 } else { self.start.expose_provenance() as u64 }
    }

    /// The part of a range that lies inside. `VK_WHOLE_SIZE` thereby means the rest.
    pub fn slice(self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.length as u64) as usize;
        Span::of(self.start.wrapping_add(offset), length.min((self.length - offset) as u64) as usize)
    }

    pub fn from(self, offset: u64) -> Self {
        self.slice(offset, u64::MAX)
    }

    /// The address of `length` bytes, if they all lie inside.
    pub fn checked(self, offset: usize, length: usize) -> Option<*mut u8> {
        (offset.checked_add(length)? <= self.length).then(|| self.start.wrapping_add(offset))
    }

    /// Whether it starts in a block of a sparse resource that has no memory.
    #[inline]
    pub fn is_hole(self) -> bool {
        residency::is_hole(self.address())
    }

    #[inline]
    pub fn is_sparse(self) -> bool {
        residency::is_sparse(self.address())
    }

    /// Visits the parts between the holes of a sparse resource, each with its offset.
    #[cold]
    fn for_each_bound_part(self, visit: &dyn Fn(Self, u64)) {
        for run in residency::bound_runs(self.address(), self.length as u64) {
            visit(self.slice(run.start, run.end - run.start), run.start);
        }
    }

    /// Gives zeros outside.
    pub fn read<T: Pod>(self, offset: usize) -> T {
        // SAFETY: the bytes lie inside, and any bytes are a `Pod`.
        self.checked(offset, size_of::<T>())
            .map_or(T::zeroed(), |address| unsafe { address.cast::<T>().read_unaligned() })
    }

    /// Does nothing outside.
    pub fn write<T: Pod>(self, offset: usize, value: T) {
        self.from(offset as u64).write_bytes(bytemuck::bytes_of(&value));
    }

    /// Copies as much as both sides have room for.
    #[inline]
    pub fn copy_from(self, source: Span<impl Copy>) {
        if self.is_sparse() {
            let copied = self.slice(0, source.length as u64);
            return copied.for_each_bound_part(&|part, offset| part.copy_all_from(source.from(offset)));
        }
        self.copy_all_from(source);
    }

    /// `copy_from`, for a span without holes.
    fn copy_all_from(self, source: Span<impl Copy>) {
        // SAFETY: both ranges lie inside their spans, and may overlap.
        unsafe { std::ptr::copy(source.start, self.start, self.length.min(source.length)) }
    }

    /// Copies into memory that is zeros, without touching the pages that stay so. Tells whether it wrote any.
    pub fn copy_onto_zeros(self, source: Span<impl Copy>) -> bool {
        const PAGE: usize = 4096;
        let mut has_written = false;
        for offset in (0..self.length.min(source.length) as u64).step_by(PAGE) {
            let mut page = [0; PAGE];
            source.from(offset).read_bytes(&mut page);
            if page != [0; PAGE] {
                self.from(offset).write_bytes(&page);
                has_written = true;
            }
        }
        has_written
    }

    pub fn write_bytes(self, bytes: &[u8]) {
        self.copy_from(BorrowedSpan::of(bytes.as_ptr().cast_mut(), bytes.len()));
    }

    pub fn read_bytes(self, bytes: &mut [u8]) {
        BorrowedSpan::of(bytes.as_mut_ptr(), bytes.len()).copy_all_from(self);
    }

    /// Repeats a pattern over the whole span.
    pub fn fill(self, pattern: &[u8]) {
        if self.is_sparse() {
            return self.for_each_bound_part(&|part, offset| {
                let (before, after) = pattern.split_at(offset as usize % pattern.len());
                part.fill_all(&[after, before].concat());
            });
        }
        self.fill_all(pattern);
    }

    /// `fill`, for a span without holes.
    fn fill_all(self, pattern: &[u8]) {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            // SAFETY: these are the span's own bytes.
            return unsafe { self.start.write_bytes(pattern[0], self.length) };
        }
        if 16usize.is_multiple_of(pattern.len()) {
            let wide: [u8; 16] = std::array::from_fn(|at| pattern[at & (pattern.len() - 1)]);
            let [first, second]: [u64; 2] = bytemuck::cast(wide);
            if first == second {
                // SAFETY: these are the span's own bytes.
                unsafe { crate::os::stores::fill_quadwords(self.start.cast(), first, self.length / 16 * 2) };
            } else {
                for number in 0..self.length / 16 {
                    // SAFETY: as above.
                    unsafe { self.start.cast::<[u8; 16]>().add(number).write(wide) };
                }
            }
            return self.from(self.length as u64 / 16 * 16).write_bytes(&wide);
        }
        self.write_bytes(pattern);
        // Doubling stops at a size that stays in the first-level cache.
        let mut done = pattern.len();
        let mut step = pattern.len();
        while done < self.length {
            self.from(done as u64).copy_all_from(self.slice(0, step as u64));
            done += step;
            step = if step < 8192 { done } else { step };
        }
    }
}
