//! Where a pass draws: its area and layers, and the grid of tiles over them. Tiles are numbered by rows, layer after layer.

use super::pass::Pass;
use super::rect::Rect;
use crate::abi::tile::TILE_SIZE;
use std::ops::Range;

/// As `maxFramebufferWidth` and `maxFramebufferHeight` say.
const LARGEST_AREA: Rect = Rect { min: [0; 2], max: [16384; 2] };
/// As `maxFramebufferLayers` says.
pub const MAX_LAYERS: u32 = 2048;

#[derive(Clone, Copy, Default)]
pub struct Canvas {
    pub area: Rect,
    pub layers: u32,
    pub view_mask: u32,
    /// The grid's first column and row, and how many it has.
    first_tile: [u32; 2],
    pub tiles: [u32; 2],
}

impl Canvas {
    pub fn new(pass: &Pass) -> Canvas {
        let area = Rect::from(pass.area).intersect(LARGEST_AREA);
        let area = if area.is_empty() { Rect::default() } else { area };
        let [columns, rows] = area.tiles();
        Canvas {
            area,
            layers: pass.view_mask.checked_ilog2().map_or(pass.layers.min(MAX_LAYERS), |last_view| last_view + 1),
            view_mask: pass.view_mask,
            first_tile: [columns.start, rows.start],
            tiles: [columns.len() as u32, rows.len() as u32],
        }
    }

    pub fn last_layer(&self) -> u32 {
        self.layers.saturating_sub(1)
    }

    pub fn tiles_of_layer(&self, layer: u32) -> Range<u32> {
        let count = self.tiles[0] * self.tiles[1];
        layer * count..(layer + 1) * count
    }

    /// The part of a tile that is inside the render area.
    pub fn tile_area(&self, number: u32) -> Rect {
        let (origin, _) = self.tile_place(number);
        self.area.intersect(Rect { min: origin.map(|at| at as i32), max: origin.map(|at| (at + TILE_SIZE) as i32) })
    }

    pub fn tile_count(&self) -> usize {
        (self.tiles[0] * self.tiles[1] * self.layers) as usize
    }

    #[inline]
    pub fn tile_number(&self, [column, row]: [u32; 2], layer: u32) -> u32 {
        (layer * self.tiles[1] + row - self.first_tile[1]) * self.tiles[0] + column - self.first_tile[0]
    }

    /// A tile's first pixel, and its layer.
    pub fn tile_place(&self, number: u32) -> ([u32; 2], u32) {
        let [columns, rows] = self.tiles;
        let column = self.first_tile[0] + number % columns;
        let row = self.first_tile[1] + number / columns % rows;
        ([column * TILE_SIZE, row * TILE_SIZE], number / columns / rows)
    }

    pub fn renders_to(&self, layer: u32) -> bool {
        layer < self.layers && (self.view_mask == 0 || self.view_mask >> layer & 1 != 0)
    }
}
