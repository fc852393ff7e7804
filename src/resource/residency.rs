//! Which addresses of the process belong to sparse resources, and which of those are *holes*: blocks without memory.
//!
//! A hole has pages of zeros, so it can be read like any memory. It stays zeros because every writer asks here first.
//! Shaders may know memory by its address alone, and ask for each store, so the answer takes two loads and no lock.
//!
//! The tables are statics, which cost nothing until they are touched and leave nothing behind when the library is
//! unloaded. Binding is ordered with its uses by the application's semaphores, so all accesses are relaxed.

use super::SPARSE_BLOCK;
use parking_lot::Mutex;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, Ordering::Relaxed};

/// Addresses are cut into regions of this many blocks, and a region gets a table when a sparse resource first lies in it.
const REGION_BLOCKS: u64 = 1 << 16;
/// Enough for addresses of 48 bits.
const REGIONS: usize = 1 << 16;
/// Enough for twice `SPARSE_ADDRESS_SPACE`. The system hands out freed addresses again, so tables are never taken back.
const MAX_TABLES: usize = 512;

const BITS_PER_BLOCK: u64 = 2;
const BLOCKS_PER_WORD: u64 = u64::BITS as u64 / BITS_PER_BLOCK;
const STATE_MASK: u64 = (1 << BITS_PER_BLOCK) - 1;

type Table = [AtomicU64; (REGION_BLOCKS / BLOCKS_PER_WORD) as usize];

/// The first is for all regions that have none of their own, and stays zeros.
static TABLES: [Table; 1 + MAX_TABLES] = [const { [const { AtomicU64::new(0) }; _] }; _];
static TABLE_OF_REGION: [AtomicU16; REGIONS] = [const { AtomicU16::new(0) }; _];
/// How many tables are in use. Whoever changes a table holds it.
static TABLE_COUNT: Mutex<u16> = Mutex::new(0);
static HAS_TABLES: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq)]
pub enum Residency {
    NotSparse,
    Bound,
    Hole,
}

fn table_of(block: u64) -> &'static Table {
    let number = TABLE_OF_REGION.get((block / REGION_BLOCKS) as usize).map_or(0, |number| number.load(Relaxed));
    &TABLES[usize::from(number)]
}

/// The word that has a block's state, and the first bit of that.
fn place_of(block: u64) -> (&'static AtomicU64, u64) {
    (&table_of(block)[(block % REGION_BLOCKS / BLOCKS_PER_WORD) as usize], block % BLOCKS_PER_WORD * BITS_PER_BLOCK)
}

#[inline]
fn is(address: u64, residency: Residency) -> bool {
    let (word, shift) = place_of(address / SPARSE_BLOCK);
    word.load(Relaxed) >> shift & STATE_MASK == residency as u64
}

#[inline]
pub fn is_sparse(address: u64) -> bool {
    HAS_TABLES.load(Relaxed) && !is(address, Residency::NotSparse)
}

#[inline]
pub fn is_hole(address: u64) -> bool {
    HAS_TABLES.load(Relaxed) && is(address, Residency::Hole)
}

/// The longest runs without a hole in so many bytes, as offsets from their start.
pub fn bound_runs(address: u64, length: u64) -> impl Iterator<Item = Range<u64>> {
    let mut offset = 0;
    let mut skip_while = move |holes: bool| {
        while offset < length && is_hole(address + offset) == holes {
            offset = (address + offset + 1).next_multiple_of(SPARSE_BLOCK) - address;
        }
        offset.min(length)
    };
    std::iter::from_fn(move || Some(skip_while(true)..skip_while(false)).filter(|run| !run.is_empty()))
}

/// Makes all these whole blocks holes of a new resource.
pub(super) fn register(addresses: Range<u64>) -> io::Result<()> {
    let mut count = TABLE_COUNT.lock();
    let region_bytes = REGION_BLOCKS * SPARSE_BLOCK;
    for region in addresses.start / region_bytes..addresses.end.div_ceil(region_bytes) {
        let number = TABLE_OF_REGION.get(region as usize).ok_or(io::ErrorKind::AddrNotAvailable)?;
        if number.load(Relaxed) == 0 {
            if usize::from(*count) == MAX_TABLES {
                return Err(io::Error::other("sparse resources are spread over more than 2 TiB of addresses"));
            }
            *count += 1;
            number.store(*count, Relaxed);
        }
    }
    HAS_TABLES.store(true, Relaxed);
    drop(count);
    set(addresses, Residency::Hole);
    Ok(())
}

/// Of whole blocks that were registered.
pub(super) fn set(addresses: Range<u64>, residency: Residency) {
    let _only_writer = TABLE_COUNT.lock();
    let in_every_place = u64::MAX / STATE_MASK * residency as u64;
    let mut block = addresses.start / SPARSE_BLOCK;
    let end = addresses.end / SPARSE_BLOCK;
    while block < end {
        let (word, shift) = place_of(block);
        let count = (BLOCKS_PER_WORD - block % BLOCKS_PER_WORD).min(end - block);
        let changed = u64::MAX >> (u64::from(u64::BITS) - count * BITS_PER_BLOCK) << shift;
        word.store(word.load(Relaxed) & !changed | in_every_place & changed, Relaxed);
        block += count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_leave_out_the_holes_across_words_and_regions() {
        // No memory of the process is this high.
        let start = (1 << 47) + REGION_BLOCKS * SPARSE_BLOCK - 40 * SPARSE_BLOCK;
        let blocks = |range: Range<u64>| start + range.start * SPARSE_BLOCK..start + range.end * SPARSE_BLOCK;
        register(blocks(0..100)).unwrap();
        set(blocks(0..1), Residency::Bound);
        set(blocks(5..75), Residency::Bound);
        let runs: Vec<_> = bound_runs(start + 16, 80 * SPARSE_BLOCK).collect();
        assert_eq!(runs, [0..SPARSE_BLOCK - 16, 5 * SPARSE_BLOCK - 16..75 * SPARSE_BLOCK - 16]);
        assert!(is_sparse(blocks(0..100).end - 1) && !is_sparse(blocks(0..100).end) && !is_sparse(start - 1));
        set(blocks(0..100), Residency::NotSparse);
        assert!(!is_hole(start + SPARSE_BLOCK));
    }
}
