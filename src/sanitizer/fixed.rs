//! The accesses that commands make without a shader: transfers, attachments, and fetches from buffers.

use super::barriers::{Access, Origin, Tracker};
use super::memory::{self, Nearby};
use super::unwritten;
use crate::resource::{Span, Surface};
use crate::settings::{Kind, SETTINGS};
use std::ops::Range;
use std::sync::Arc;

/// One queue's way to the checks that follow memory.
#[derive(Default)]
pub struct FixedAccesses {
    nearby: Nearby,
    tracker: Tracker,
}

impl FixedAccesses {
    /// `visit` gives the addresses, which all lie in the allocation that `start` is in.
    fn touch_each(&mut self, access: Access, start: Span, visit: impl FnOnce(&mut dyn FnMut(Range<u64>))) {
        if !SETTINGS.checks.has(Kind::MissingBarrier) {
            return;
        }
        let Some(allocation) = self.nearby.find(access.command.number, start.address()) else { return };
        let access = Arc::new(access);
        let mut touching = self.tracker.begin(access.identity(), || access.clone());
        visit(&mut |bytes| {
            if allocation.addresses.contains(&bytes.start) {
                touching.touch(allocation, bytes);
            }
        });
    }

    pub fn touch(&mut self, access: Access, bytes: Span) {
        self.touch_each(access, bytes, |touch| touch(memory::addresses_of(bytes)));
    }

    pub fn touch_texels(&mut self, access: Access, texels: Surface) {
        self.touch_each(access, texels.span, |touch| {
            memory::for_each_row(texels, |row| touch(memory::addresses_of(row)))
        });
    }

    /// Notes that a command works with elements of `bytes` bytes at these offsets of a buffer. Those that lie outside are
    /// left out. Tells whether one is unwritten.
    pub fn fetch(
        &mut self,
        access: Access,
        buffer: Span,
        bytes: u32,
        offsets: impl Iterator<Item = u64> + Clone,
    ) -> bool {
        let elements = offsets
            .filter(|offset| offset.saturating_add(bytes.into()) <= buffer.len() as u64)
            .map(|offset| buffer.address() + offset..buffer.address() + offset + u64::from(bytes));
        let mut is_unwritten = false;
        if SETTINGS.checks.has(Kind::UnwrittenMemory)
            && let Origin::Fixed(Some(part)) = access.origin
            && let Some(allocation) = self.nearby.find(access.command.number, buffer.address())
        {
            let check = |element| unwritten::check_fetch(&access.command, part, allocation, element, buffer);
            is_unwritten = elements.clone().any(check);
        }
        self.touch_each(access, buffer, |touch| {
            let mut run = 0..0;
            for element in elements {
                if element.start != run.end {
                    touch(run);
                    run = element.clone();
                }
                run.end = element.end;
            }
            touch(run);
        });
        is_unwritten
    }
}
