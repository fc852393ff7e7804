//! Where nothing is drawn, clears need no tiles. They are written straight to the attachments' memory, in long rows.

use crate::render::framebuffer::FlushDepth;
use crate::render::framebuffer::{Framebuffer, TiledAttachment};
use crate::render::items::{Item, Items};
use crate::render::rect::Rect;
use crate::resource::{Span, Surface};
use crate::runtime::Engine;
use std::ops::Range;

/// What one worker fills at a time.
const BAND_BYTES: u64 = 1 << 20;
/// A row up to this long is one copy from a row of texels that is made beforehand.
const SHORT_ROW_BYTES: usize = 64;

/// Whether `run` does all that a flush of these items must.
pub fn suffice(framebuffer: &Framebuffer, items: &Items, depth: FlushDepth) -> bool {
    let resolves = |slot: &TiledAttachment| slot.is_implicit || depth == FlushDepth::End && slot.resolve.is_some();
    !items.has_draws() && framebuffer.mask(resolves) == 0 && !framebuffer.uncleared.contains(&false)
}

pub fn run(engine: &Engine, framebuffer: &mut Framebuffer, items: &Items, depth: FlushDepth) {
    let kept = framebuffer.kept(depth);
    if !std::mem::take(&mut framebuffer.uncleared).is_empty() {
        for slot in framebuffer.slots_of(kept) {
            if let Some(words) = slot.clear {
                fill_layers(engine, framebuffer, slot, words, framebuffer.canvas.area, 0..framebuffer.canvas.layers);
            }
        }
    }
    for item in items.iter() {
        let Item::Clear(clear) = item else { continue };
        for slot in framebuffer.slots_of(kept & 1 << clear.slot) {
            fill_layers(engine, framebuffer, slot, clear.words, clear.area, clear.layers.clone());
        }
    }
}

/// Gives neighbouring tiles of one row the clear values that the pass starts with.
pub fn strip(framebuffer: &Framebuffer, tiles: Range<u32>, depth: FlushDepth) {
    let area = framebuffer.canvas.tile_area(tiles.start).union(framebuffer.canvas.tile_area(tiles.end - 1));
    let (_, layer) = framebuffer.canvas.tile_place(tiles.start);
    let [left, top] = area.min.map(i32::cast_unsigned);
    let [width, height] = [0, 1].map(|axis| area.max[axis].abs_diff(area.min[axis]));
    for slot in framebuffer.slots_of(framebuffer.kept(depth)) {
        let Some(words) = slot.clear else { continue };
        let texel = &bytemuck::bytes_of(&words)[..slot.surface.format.bytes as usize];
        slot.surface.part([left, top, layer], [width, height, 1]).for_each_piece(|_, piece| fill(&piece, texel));
    }
}

fn fill_layers(
    engine: &Engine,
    framebuffer: &Framebuffer,
    slot: &TiledAttachment,
    words: [u32; 4],
    area: Rect,
    layers: Range<u32>,
) {
    let [left, top] = area.min.map(i32::cast_unsigned);
    let [width, height] = [0, 1].map(|axis| area.max[axis].abs_diff(area.min[axis]));
    let texel = &bytemuck::bytes_of(&words)[..slot.surface.format.bytes as usize];
    let fill_rows = |layer: u32, first: u32, count: u32| {
        if framebuffer.canvas.renders_to(layer) {
            let part = slot.surface.part([left, top + first, layer], [width, count, 1]);
            part.for_each_piece(|_, piece| fill(&piece, texel));
        }
    };
    let row_bytes = u64::from(width * slot.surface.samples) * texel.len() as u64;
    if row_bytes * u64::from(height) * (layers.len() as u64) <= BAND_BYTES {
        for layer in layers {
            fill_rows(layer, 0, height);
        }
        return;
    }
    let band_rows = BAND_BYTES.div_ceil(row_bytes) as u32;
    let bands = height.div_ceil(band_rows);
    engine.pool.parallel(layers.len() * bands as usize, |number| {
        let first = number as u32 % bands * band_rows;
        fill_rows(layers.start + number as u32 / bands, first, band_rows.min(height - first));
    });
}

/// `piece` is in plain rows, and has at most one layer.
fn fill(piece: &Surface, texel: &[u8]) {
    if piece.extent.contains(&0) {
        return;
    }
    if let Some(span) = piece.without_gaps() {
        return span.fill(texel);
    }
    let [width, height, _] = piece.extent;
    let mut short_row = [0; SHORT_ROW_BYTES];
    for (byte, &value) in short_row.iter_mut().zip(texel.iter().cycle()) {
        *byte = value;
    }
    let fill_row = |row: Span| if row.len() <= SHORT_ROW_BYTES { row.write_bytes(&short_row) } else { row.fill(texel) };
    for sample in 0..piece.samples {
        for y in 0..height {
            fill_row(piece.row([0, y, 0], sample, width));
        }
    }
}
