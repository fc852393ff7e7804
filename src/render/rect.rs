//! Boxes of pixels.

use crate::abi::pixel::Triangle;
use crate::abi::tile::TILE_SIZE;
use ash::vk;
use std::ops::Range;

/// Pixels from `min` up to, but without, `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub min: [i32; 2],
    pub max: [i32; 2],
}

impl From<vk::Rect2D> for Rect {
    fn from(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
        Rect {
            min: [offset.x, offset.y],
            max: [offset.x.saturating_add_unsigned(extent.width), offset.y.saturating_add_unsigned(extent.height)],
        }
    }
}

impl Rect {
    /// The pixels that a triangle may cover.
    pub fn of_triangle(triangle: &Triangle) -> Rect {
        Rect { min: triangle.min.map(i32::from), max: triangle.max.map(|at| i32::from(at) + 1) }
    }

    pub fn intersect(self, other: Rect) -> Rect {
        Rect {
            min: [0, 1].map(|axis| self.min[axis].max(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].min(other.max[axis])),
        }
    }

    pub fn is_empty(self) -> bool {
        self.min[0] >= self.max[0] || self.min[1] >= self.max[1]
    }

    /// The box around both.
    pub fn union(self, other: Rect) -> Rect {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        Rect {
            min: [0, 1].map(|axis| self.min[axis].min(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    pub fn pixels(self) -> u32 {
        if self.is_empty() { 0 } else { self.max[0].abs_diff(self.min[0]) * self.max[1].abs_diff(self.min[1]) }
    }

    /// Grown to the edges of the blocks of 4 by 4 pixels that it touches.
    pub fn whole_blocks(self) -> Rect {
        Rect { min: self.min.map(|at| at & !3), max: self.max.map(|at| (at + 3) & !3) }
    }

    /// The columns and rows of the tiles that it touches. It must lie in a render area.
    pub fn tiles(self) -> [Range<u32>; 2] {
        [0, 1].map(|axis| self.min[axis] as u32 / TILE_SIZE..(self.max[axis] as u32).div_ceil(TILE_SIZE))
    }
}
