//! The addresses of a sparse resource. Binding maps an allocation's pages there a second time, so that nothing which
//! uses the resource needs to know. Blocks without memory have pages of zeros, which `residency` keeps so.
//!
//! The kernel needs a mapping for each run of blocks that lie side by side in their allocation too, and allows only so
//! many. Near that limit a block is *lent* instead: its bytes move into the resource's own pages, and move back when it
//! is unbound. That cannot be seen as long as the resource is the only way to the block.

use super::access::Alias;
use super::addresses::Listing;
use super::residency::{self, Residency};
use super::storage::Storage;
use super::{BorrowedSpan, SPARSE_BLOCK, Span};
use crate::os::limits::MAX_MAPPINGS;
use crate::os::mapping::Mapping;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Weak};

pub const SPARSE_ADDRESS_SPACE: u64 = 1 << 40;

static BINDINGS: Mutex<Bindings> = Mutex::new(Bindings { blocks: BTreeMap::new(), seams: 0 });

/// An allocation, as sparse resources see it.
pub struct Backer {
    pub(super) storage: Storage,
    uses: Mutex<Uses>,
}

#[derive(Default)]
struct Uses {
    /// Whether there is a way to the bytes besides sparse resources.
    is_exposed: bool,
    lent_blocks: usize,
    /// By address. Those that are missing have never been bound.
    blocks: BTreeMap<u64, BlockUse>,
}

#[derive(Default)]
struct BlockUse {
    bindings: usize,
    /// The address of the resource's block that has the bytes.
    lent_to: Option<u64>,
    /// Whether the allocation's own pages may be other than zeros. Reading them to find out would give them memory.
    may_have_data: bool,
}

impl Backer {
    pub(super) fn new(storage: Storage) -> Backer {
        let is_exposed = !matches!(&storage, Storage::Piece(piece) if !piece.is_exportable());
        Backer { storage, uses: Mutex::new(Uses { is_exposed, ..Uses::default() }) }
    }

    /// Ends all further lending, and tells whether no block is lent now.
    pub(super) fn expose(&self) -> bool {
        let mut uses = self.uses.lock();
        uses.is_exposed = true;
        uses.lent_blocks == 0
    }
}

impl BlockUse {
    /// If the block at `own` is lent, copies its bytes back, and gives where they were.
    fn take_back(&mut self, own: u64) -> Option<u64> {
        let borrower = self.lent_to.take()?;
        if self.may_have_data {
            block_at(own).copy_from(block_at(borrower));
        } else {
            self.may_have_data = block_at(own).copy_onto_zeros(block_at(borrower));
        }
        Some(borrower)
    }
}

/// A block of a live range or allocation.
fn block_at(address: u64) -> Span {
    // SAFETY: a range stays mapped while it has bindings, and callers hold the allocation.
    unsafe { Span::at_address(address, SPARSE_BLOCK) }
}

fn blocks_of(span: BorrowedSpan) -> impl Iterator<Item = u64> {
    (span.address()..span.address() + span.len() as u64).step_by(SPARSE_BLOCK as usize)
}

struct Binding {
    backer: Weak<Backer>,
    /// The block's address in its allocation.
    source: u64,
    is_lent: bool,
}

struct Bindings {
    /// By the block's address in its resource.
    blocks: BTreeMap<u64, Binding>,
    /// How many neighbouring blocks cannot share a mapping, which is about how many mappings they all take.
    seams: usize,
}

impl Bindings {
    fn seams_around(&self, target: u64) -> usize {
        let mapped = |at: u64| self.blocks.get(&at).filter(|binding| !binding.is_lent).map(|binding| binding.source);
        let [before, own, after] = [target - SPARSE_BLOCK, target, target + SPARSE_BLOCK].map(mapped);
        let is_seam = |left: Option<u64>, right| left.map(|source| source + SPARSE_BLOCK) != right;
        usize::from(is_seam(before, own)) + usize::from(is_seam(own, after))
    }

    fn replace(&mut self, target: u64, binding: Option<Binding>) -> Option<Binding> {
        self.seams -= self.seams_around(target);
        let old = match binding {
            Some(binding) => self.blocks.insert(target, binding),
            None => self.blocks.remove(&target),
        };
        self.seams += self.seams_around(target);
        old
    }

    /// Forgets the bindings of these blocks, and returns what was lent to them. Their pages stay as they are.
    fn release(&mut self, target: BorrowedSpan) {
        let inside = target.address()..target.address() + target.len() as u64;
        while let Some((&address, _)) = self.blocks.range(inside.clone()).next() {
            let Some(Binding { backer, source, .. }) = self.replace(address, None) else { continue };
            let Some(backer) = backer.upgrade() else { continue };
            let uses = &mut *backer.uses.lock();
            let block = uses.blocks.entry(source).or_default();
            block.bindings -= 1;
            uses.lent_blocks -= usize::from(block.take_back(source).is_some());
        }
    }

    /// # Safety
    /// `target` must be blocks of a range that have no binding, and `source` as many bytes of the allocation.
    unsafe fn bind(&mut self, target: BorrowedSpan, backer: &Arc<Backer>, source: BorrowedSpan) -> io::Result<()> {
        let uses = &mut *backer.uses.lock();
        let is_unbound = |at: u64| uses.blocks.get(&at).is_none_or(|block| block.bindings == 0);
        let is_lent = self.seams > *MAX_MAPPINGS / 4 * 3 && !uses.is_exposed && blocks_of(source).all(is_unbound);
        if is_lent {
            // SAFETY: the pages are the range's.
            unsafe { target.pages().replace_with_zeros()? };
        } else {
            if let Storage::Piece(piece) = &backer.storage {
                piece.make_shared()?;
            }
            // SAFETY: the pages are the range's, and an allocation lies in one mapping.
            unsafe { target.pages().replace_with_alias(source.address() as usize)? };
        }
        for (target, source) in blocks_of(target).zip(blocks_of(source)) {
            let binding = |is_lent| Some(Binding { backer: Arc::downgrade(backer), source, is_lent });
            let block = uses.blocks.entry(source).or_default();
            // A block with two bindings has to be mapped at both.
            if let Some(borrower) = block.take_back(source) {
                uses.lent_blocks -= 1;
                self.replace(borrower, binding(false));
                // SAFETY: the borrower is a block of a live range.
                unsafe { block_at(borrower).pages().replace_with_alias(source as usize)? };
            }
            if is_lent && block.may_have_data {
                block_at(target).copy_onto_zeros(block_at(source));
            }
            block.bindings += 1;
            block.may_have_data |= !is_lent;
            block.lent_to = is_lent.then_some(target);
            uses.lent_blocks += usize::from(is_lent);
            self.replace(target, binding(is_lent));
        }
        Ok(())
    }
}

fn addresses_of(span: BorrowedSpan) -> Range<u64> {
    span.address()..span.address() + span.len() as u64
}

/// All but one block's worth of a mapping, from the first multiple of a block's size.
fn whole_blocks(mapping: &Mapping) -> BorrowedSpan<'_> {
    let all = BorrowedSpan::of_mapping(mapping);
    all.slice(all.address().next_multiple_of(SPARSE_BLOCK) - all.address(), all.len() as u64 - SPARSE_BLOCK)
}

pub struct SparseRange {
    _listing: Listing,
    _alias: Alias,
    mapping: Mapping,
}

impl SparseRange {
    pub(super) fn new(size: u64) -> io::Result<SparseRange> {
        let length = size.next_multiple_of(SPARSE_BLOCK);
        // One more block leaves room to start at a multiple of its size.
        let mapping = Mapping::reserved((length + SPARSE_BLOCK) as usize)?;
        residency::register(addresses_of(whole_blocks(&mapping)))?;
        Ok(SparseRange { _listing: Listing::new(whole_blocks(&mapping)), _alias: Alias::new(), mapping })
    }

    pub fn bytes(&self) -> BorrowedSpan<'_> {
        whole_blocks(&self.mapping)
    }

    /// Binds whole blocks to an allocation from an offset on, or unbinds them. Nothing else may use either meanwhile.
    pub fn bind(&self, offset: u64, size: u64, memory: Option<(&Arc<Backer>, u64)>) -> io::Result<()> {
        let source = memory.map(|(backer, offset)| (backer, backer.storage.bytes().from(offset)));
        let size = size.min(source.map_or(self.bytes().len(), |(_, span)| span.len()) as u64);
        let target = self.bytes().slice(offset, size.next_multiple_of(SPARSE_BLOCK));
        if target.len() == 0 {
            return Ok(());
        }
        if !(offset | memory.map_or(0, |(_, offset)| offset)).is_multiple_of(SPARSE_BLOCK) {
            return Err(io::Error::other(format!("an offset is no multiple of {SPARSE_BLOCK}")));
        }
        let mut bindings = BINDINGS.lock();
        bindings.release(target);
        let Some((backer, span)) = source else {
            residency::set(addresses_of(target), Residency::Hole);
            // SAFETY: the pages are this range's, and were just released.
            return unsafe { target.pages().replace_with_zeros() };
        };
        // Lending writes to the blocks, so they must have stopped being holes.
        residency::set(addresses_of(target), Residency::Bound);
        let length = target.len().min(span.len()) as u64;
        // SAFETY: as above, and the source is part of the allocation.
        unsafe { bindings.bind(target.slice(0, length), backer, span.slice(0, length)) }
    }
}

impl Drop for SparseRange {
    fn drop(&mut self) {
        let mut bindings = BINDINGS.lock();
        bindings.release(self.bytes());
        residency::set(addresses_of(self.bytes()), Residency::NotSparse);
        if bindings.blocks.is_empty() {
            // Nothing may stay allocated when the library is unloaded.
            bindings.blocks = BTreeMap::new();
        }
    }
}
