//! Pages for allocations. They are *pieces* cut from large *chunks*, so that the number of mappings and of file
//! descriptors follows the bytes in use and not the number of allocations.
//!
//! A free piece is zeros and has no memory. A chunk is unmapped as soon as none of it is in use.

use super::{BorrowedSpan, SPARSE_BLOCK, Span, huge_pages};
use crate::os::handles::OsHandle;
use crate::os::mapping::{HUGE_PAGE, Mapping, Pages};
use crate::os::shared_memory::MemoryFile;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Pieces are multiples of this, which is a whole number of pages on any system.
const GRANULE: usize = SPARSE_BLOCK as usize;
const SMALLEST_CHUNK: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    /// Can have huge pages.
    Private,
    /// Can be mapped a second time.
    Shared,
    /// Can be mapped by other processes too.
    File,
}

static ARENAS: [Mutex<Arena>; 3] = [const { Mutex::new(Arena::new()) }; 3];

struct Chunk {
    mapping: Mapping,
    file: Option<MemoryFile>,
    pieces_in_use: usize,
}

struct Arena {
    /// By address.
    chunks: BTreeMap<usize, Chunk>,
    total_length: usize,
    /// The length of each free range, by its address. Free ranges of one chunk never touch.
    free: BTreeMap<usize, usize>,
    /// The same ranges as length and address, to find the smallest that fits.
    free_by_length: BTreeSet<(usize, usize)>,
    /// Pieces that their owner has freed, but that an importer still had.
    claimed: VecDeque<Pages>,
}

impl Arena {
    const fn new() -> Arena {
        Arena {
            chunks: BTreeMap::new(),
            total_length: 0,
            free: BTreeMap::new(),
            free_by_length: BTreeSet::new(),
            claimed: VecDeque::new(),
        }
    }

    fn chunk_of(&mut self, address: usize) -> &mut Chunk {
        self.chunks.range_mut(..=address).next_back().expect("a piece lies in a chunk").1
    }

    fn add_free(&mut self, address: usize, length: usize) {
        if length != 0 {
            self.free.insert(address, length);
            self.free_by_length.insert((length, address));
        }
    }

    /// Gives the length of the free range that started there, or zero.
    fn remove_free(&mut self, address: usize) -> usize {
        let length = self.free.remove(&address).unwrap_or(0);
        self.free_by_length.remove(&(length, address));
        length
    }

    fn add_chunk(&mut self, backing: Backing, length: usize) -> io::Result<usize> {
        let file = (backing == Backing::File).then(|| MemoryFile::new(length as u64)).transpose()?;
        let mapping = match &file {
            Some(file) => Mapping::of_file(file, 0, length)?,
            None if backing == Backing::Shared => Mapping::shared(length)?,
            None => Mapping::private(length).inspect(|mapping| huge_pages::watch(mapping.pages()))?,
        };
        let address = mapping.pages().address;
        self.chunks.insert(address, Chunk { mapping, file, pieces_in_use: 0 });
        self.total_length += length;
        Ok(address)
    }

    fn remove_chunk(&mut self, whole: Pages) {
        let inside = whole.address..whole.address + whole.length;
        while let Some((&address, _)) = self.free.range(inside.clone()).next() {
            self.remove_free(address);
        }
        self.claimed.retain(|pages| !inside.contains(&pages.address));
        huge_pages::forget(whole);
        self.chunks.remove(&whole.address);
        self.total_length -= whole.length;
        if self.chunks.is_empty() {
            // Nothing may stay allocated when the library is unloaded.
            *self = Arena::new();
        }
    }

    /// A free range of at least this length, which the caller now has.
    fn find_room(&mut self, backing: Backing, length: usize) -> io::Result<Pages> {
        if let Some(&(length, address)) = self.free_by_length.range((length, 0)..).next() {
            self.remove_free(address);
            return Ok(Pages { address, length });
        }
        // Chunks grow with the arena, so there are few. Under a limit of the host, one that just fits may still do.
        let roomy = (self.total_length / 4).max(SMALLEST_CHUNK).max(length).next_multiple_of(HUGE_PAGE);
        let mut add = |length| self.add_chunk(backing, length).map(|address| Pages { address, length });
        add(roomy).or_else(|_| add(length))
    }

    fn take(&mut self, backing: Backing, length: usize) -> io::Result<Pages> {
        self.reclaim();
        let address = if backing == Backing::Private && length >= HUGE_PAGE {
            // It shares no huge page with another piece. The system aligns a mapping of such a length.
            self.add_chunk(backing, length.next_multiple_of(HUGE_PAGE))?
        } else {
            let room = self.find_room(backing, length)?;
            self.add_free(room.address + length, room.length - length);
            room.address
        };
        self.chunk_of(address).pieces_in_use += 1;
        Ok(Pages { address, length })
    }

    /// Makes pages that are zeros again free.
    fn merge_free(&mut self, pages: Pages) {
        let whole = self.chunk_of(pages.address).mapping.pages();
        let mut start = pages.address;
        let mut end = pages.address + pages.length;
        if let Some((&before, &length)) = self.free.range(whole.address..start).next_back()
            && before + length == start
        {
            start -= self.remove_free(before);
        }
        if end < whole.address + whole.length {
            end += self.remove_free(end);
        }
        self.add_free(start, end - start);
    }

    /// Frees a piece of a file unless an importer has it.
    fn free_unless_claimed(&mut self, pages: Pages) {
        let chunk = self.chunk_of(pages.address);
        let offset = (pages.address - chunk.mapping.pages().address) as u64;
        if chunk.file.as_ref().is_some_and(|file| file.is_claimed(offset, pages.length as u64)) {
            return self.claimed.push_back(pages);
        }
        // SAFETY: the pages are part of a file, and nobody has them any more.
        if unsafe { pages.discard(true) }.is_ok() {
            self.merge_free(pages);
        }
    }

    /// Looks at more claimed pieces than one call can add, so that they do not pile up.
    fn reclaim(&mut self) {
        for _ in 0..2 {
            if let Some(pages) = self.claimed.pop_front() {
                self.free_unless_claimed(pages);
            }
        }
    }

    fn give_back(&mut self, piece: &Piece) {
        let chunk = self.chunk_of(piece.pages.address);
        let pages = piece.pages;
        chunk.pieces_in_use -= 1;
        if chunk.pieces_in_use == 0 {
            let whole = chunk.mapping.pages();
            return self.remove_chunk(whole);
        }
        if piece.backing == Backing::File {
            self.reclaim();
            return self.free_unless_claimed(pages);
        }
        // SAFETY: the piece is dropping, so its pages are the arena's.
        let cleared = unsafe {
            match piece.was_made_shared.load(Relaxed) {
                true => pages.replace_with_zeros(),
                false => pages.discard(piece.backing == Backing::Shared),
            }
        };
        // Pages that could not be cleared stay out of use until their chunk goes.
        if cleared.is_ok() {
            self.merge_free(pages);
        }
    }
}

pub struct Piece {
    pages: Pages,
    backing: Backing,
    was_made_shared: AtomicBool,
}

impl Piece {
    pub fn new(backing: Backing, length: usize) -> io::Result<Piece> {
        let pages = ARENAS[backing as usize].lock().take(backing, length.max(1).next_multiple_of(GRANULE))?;
        Ok(Piece { pages, backing, was_made_shared: false.into() })
    }

    pub fn bytes(&self) -> BorrowedSpan<'_> {
        // SAFETY: the pages live until this value drops.
        unsafe { Span::of_pages(self.pages) }.borrowed()
    }

    pub fn is_exportable(&self) -> bool {
        self.backing == Backing::File
    }

    /// Puts shared pages with the same bytes in the place of private ones. A write by another thread meanwhile is lost.
    pub fn make_shared(&self) -> io::Result<()> {
        if self.backing != Backing::Private || self.was_made_shared.load(Relaxed) {
            return Ok(());
        }
        let copy = Mapping::shared(self.pages.length)?;
        BorrowedSpan::of_mapping(&copy).copy_onto_zeros(self.bytes());
        // SAFETY: the pages that the copy replaces are this piece's.
        unsafe { self.pages.replace_with_alias(copy.pages().address)? };
        self.was_made_shared.store(true, Relaxed);
        Ok(())
    }

    /// For a piece of a file: a descriptor whose position is the piece's start, and that keeps it from being reused.
    pub fn export(&self) -> io::Result<OsHandle> {
        let mut arena = ARENAS[self.backing as usize].lock();
        let chunk = arena.chunk_of(self.pages.address);
        let offset = (self.pages.address - chunk.mapping.pages().address) as u64;
        let file = chunk.file.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        file.share_part(offset, self.pages.length as u64)
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        ARENAS[self.backing as usize].lock().give_back(self);
    }
}
