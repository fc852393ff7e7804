//! All the memory that a task may read and write.

use crate::resource::MemoryAccess;
use smallvec::SmallVec;
use std::ops::Range;

/// Beyond so many, the nearest ranges are joined, so that no comparison takes long.
const MAX_RANGES: usize = 12;

#[derive(Default)]
struct Ranges(SmallVec<[Range<u64>; 4]>);

/// How many addresses lie between two ranges.
fn gap(a: &Range<u64>, b: &Range<u64>) -> u64 {
    a.start.max(b.start).saturating_sub(a.end.min(b.end))
}

impl Ranges {
    fn add(&mut self, new: Range<u64>) {
        let is_full = self.0.len() == MAX_RANGES;
        match self.0.iter_mut().min_by_key(|old| gap(old, &new)) {
            Some(old) if is_full || gap(old, &new) == 0 => *old = old.start.min(new.start)..old.end.max(new.end),
            _ => self.0.push(new),
        }
    }

    fn overlap(&self, other: &Range<u64>) -> bool {
        self.0.iter().any(|own| own.start.max(other.start) < own.end.min(other.end))
    }
}

#[derive(Default)]
pub struct Footprint {
    reads: Ranges,
    writes: Ranges,
}

impl Footprint {
    pub fn add(&mut self, access: MemoryAccess) {
        if !access.addresses.is_empty() {
            if access.writes { &mut self.writes } else { &mut self.reads }.add(access.addresses);
        }
    }

    pub(super) fn accesses(&self) -> impl Iterator<Item = MemoryAccess> {
        let access = |writes| move |addresses: &Range<u64>| MemoryAccess { addresses: addresses.clone(), writes };
        self.writes.0.iter().map(access(true)).chain(self.reads.0.iter().map(access(false)))
    }

    /// Whether the order of the two could show.
    #[inline]
    pub(super) fn conflicts_with(&self, access: &MemoryAccess) -> bool {
        self.writes.overlap(&access.addresses) || access.writes && self.reads.overlap(&access.addresses)
    }
}

impl FromIterator<MemoryAccess> for Footprint {
    fn from_iter<I: IntoIterator<Item = MemoryAccess>>(accesses: I) -> Footprint {
        let mut footprint = Footprint::default();
        for access in accesses {
            footprint.add(access);
        }
        footprint
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_conflicts_and_only_where_bytes_are_shared() {
        let footprint: Footprint =
            [MemoryAccess::at(100, 10, false), MemoryAccess::at(200, 10, true)].into_iter().collect();
        let conflicts = |address, bytes, writes| footprint.conflicts_with(&MemoryAccess::at(address, bytes, writes));
        assert!(!conflicts(100, 10, false));
        assert!(conflicts(109, 1, true));
        assert!(conflicts(209, 1, false));
        assert!(!conflicts(110, 90, true));
        assert!(!conflicts(205, 0, true));
    }

    #[test]
    fn joining_ranges_loses_no_address() {
        let starts = (0..100).map(|number| number * 7919 % 1000 * 16);
        let footprint: Footprint = starts.clone().map(|start| MemoryAccess::at(start, 8, true)).collect();
        assert_eq!(footprint.accesses().count(), MAX_RANGES);
        for address in starts.flat_map(|start| [start, start + 7]) {
            assert!(footprint.conflicts_with(&MemoryAccess::at(address, 1, false)), "{address}");
        }
    }
}
