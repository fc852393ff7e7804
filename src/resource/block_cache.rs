//! A worker's decoded blocks of compressed images.
//!
//! A slot holds a block's bytes and the texels that they decode to, and is used only while the image has those very
//! bytes. So nothing has to tell the cache of a write, whichever way it came.

use crate::format::{Format, FormatRef};
use crate::settings::SETTINGS;

/// A table starts with so many slots, and grows when it keeps missing.
const FIRST_SLOTS: usize = 64;
/// What holds the blocks under a tile of pixels. A table may grow so far whatever the others have taken.
const ASSURED_SLOTS: usize = 1024;
const MAX_SLOTS: usize = 1 << 18;
/// What the workers of a device share, beyond their assured slots.
const DEVICE_BYTES: usize = 96 << 20;

#[derive(Default)]
pub struct BlockCache {
    /// One for each format that has been sampled.
    tables: Vec<Table>,
}

/// A cache line, so that a small block's texels lie in one.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

struct Table {
    format: FormatRef,
    texel_bytes: usize,
    /// From one slot's texels to the next one's, in bytes.
    stride: usize,
    /// A power of two of them. A block of eight bytes has zeros above.
    blocks: Vec<u128>,
    texels: Vec<Line>,
    /// Since it last grew.
    misses: usize,
}

impl BlockCache {
    /// A key has the texel's number in its block in so many low bits, and above them any number, which picks the slot.
    pub const TEXEL_BITS: u32 = 8;
    /// How far apart to put the slots of a block and the one below it. A search found this step to keep blocks that
    /// share a slot far apart in the image, for tables of every size.
    pub const ROW_STEP: u32 = 124_893;

    /// Decodes `taps` texels for each lane. `rows` has two rows for each tap, with the block's offset and a key, and
    /// then the two words of the address that offsets start from. The texel's words replace each tap's rows.
    ///
    /// # Safety
    /// Every offset must lead to a block, and every key must name one of a block's texels.
    pub unsafe fn fetch(&mut self, format: u16, taps: u16, rows: &mut [u32], lanes: usize) {
        let (taps, address) = rows.split_at_mut(2 * usize::from(taps) * lanes);
        let start = std::ptr::with_exposed_provenance(address[0] as usize | (address[lanes] as usize) << 32);
        let table = self.table(format);
        let fetch = match (table.format.bytes, table.texel_bytes) {
            (8, 2) => Table::fetch::<8, 2>,
            (8, _) => Table::fetch::<8, 4>,
            (_, 4) => Table::fetch::<16, 4>,
            _ => Table::fetch::<16, 8>,
        };
        // SAFETY: the caller's promise is passed on, with the table's own sizes.
        unsafe { fetch(table, start, taps, lanes) };
    }

    fn table(&mut self, format: u16) -> &mut Table {
        let place =
            self.tables.iter().position(|table| table.format.number == u32::from(format)).unwrap_or_else(|| {
                self.tables.push(Table::new(Format::numbered(format.into()).expect("a known format"), FIRST_SLOTS));
                self.tables.len() - 1
            });
        if self.tables[place].misses > 2 * self.tables[place].blocks.len() {
            self.grow(place);
        }
        &mut self.tables[place]
    }

    #[cold]
    fn grow(&mut self, place: usize) {
        let total: usize = self.tables.iter().map(Table::bytes).sum();
        let table = &mut self.tables[place];
        let slots = 2 * table.blocks.len();
        let has_room = slots <= MAX_SLOTS && total + table.bytes() <= DEVICE_BYTES / SETTINGS.threads;
        table.misses = 0;
        // Each slot is copied to both of the slots that its keys now pick.
        if (slots <= ASSURED_SLOTS || has_room)
            && table.blocks.try_reserve_exact(table.blocks.len()).is_ok()
            && table.texels.try_reserve_exact(table.texels.len()).is_ok()
        {
            table.blocks.extend_from_within(..);
            table.texels.extend_from_within(..);
        }
    }
}

impl Table {
    /// Every slot starts with the block that is all zeros.
    fn new(format: FormatRef, slots: usize) -> Table {
        let texel_bytes = format.sampled_plane(0).bytes as usize;
        let stride = (format.block[0] * format.block[1]) as usize * texel_bytes;
        let texels = vec![Line([0; 64]); (slots * stride).div_ceil(size_of::<Line>())];
        let mut table = Table { format, texel_bytes, stride, blocks: vec![0; slots], texels, misses: 0 };
        table.fill(0, 0);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut table.texels);
        for slot in 1..slots {
            bytes.copy_within(..stride, slot * stride);
        }
        table
    }

    fn bytes(&self) -> usize {
        self.blocks.len() * (size_of::<u128>() + self.stride)
    }

    #[cold]
    #[inline(never)]
    fn fill(&mut self, slot: usize, block: u128) {
        let texels = &mut bytemuck::cast_slice_mut(&mut self.texels)[slot * self.stride..][..self.stride];
        self.format.decode_block(&block.to_le_bytes()[..self.format.bytes as usize], texels);
        self.blocks[slot] = block;
        self.misses += 1;
    }

    /// # Safety
    /// As for `BlockCache::fetch`. `BLOCK` and `TEXEL` must be the bytes of the format's blocks and decoded texels.
    unsafe fn fetch<const BLOCK: usize, const TEXEL: usize>(
        &mut self,
        start: *const u8,
        taps: &mut [u32],
        lanes: usize,
    ) {
        let last_slot = self.blocks.len() - 1;
        let stride = self.stride;
        let mut blocks = self.blocks.as_ptr();
        let mut texels = self.texels.as_ptr().cast::<u8>();
        for tap in taps.chunks_exact_mut(2 * lanes) {
            let (offsets, keys) = tap.split_at_mut(lanes);
            for (offset, key) in offsets.iter_mut().zip(keys) {
                let slot = (*key >> BlockCache::TEXEL_BITS) as usize & last_slot;
                let number = *key as usize % (1 << BlockCache::TEXEL_BITS);
                let (mut block, mut texel) = ([0; 16], [0; 8]);
                // SAFETY: the caller vouches for the block and the number, and the slot is one of the table's.
                unsafe {
                    start.add(*offset as usize).copy_to_nonoverlapping(block.as_mut_ptr(), BLOCK);
                    if blocks.add(slot).cast::<[u8; BLOCK]>().read()[..] != block[..BLOCK] {
                        self.fill(slot, u128::from_le_bytes(block));
                        (blocks, texels) = (self.blocks.as_ptr(), self.texels.as_ptr().cast());
                    }
                    texels.add(slot * stride + number * TEXEL).copy_to_nonoverlapping(texel.as_mut_ptr(), TEXEL);
                }
                let words = u64::from_le_bytes(texel);
                *offset = words as u32;
                if TEXEL == 8 {
                    *key = (words >> 32) as u32;
                }
            }
        }
    }
}
