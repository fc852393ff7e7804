//! For the sanitizer: where an instruction's texel lies, in place of what it holds.
//!
//! The result is two words of address, and the size of the texel or its block. Lanes that reach no texel have no size.

use super::Texture;
use super::level::Level;
use super::point::Point;
use crate::ir::wide::Long;
use crate::ir::{Bool, Int};
use crate::routine::texel::{Offset, Texel};
use crate::spirv::ImageAccess;

impl Level {
    pub(super) fn whereabouts(&self, offset: Offset, inside: Bool) -> Texel {
        let (window, offset) = offset.split(self.texels.base);
        let address = window + Long::unsigned(offset);
        let bytes = self.blocks.unwrap_or(self.format).bytes;
        [address.low.0, address.high.0, inside.keep(Int::from(bytes)).0, Int::from(0).0]
    }
}

impl Texture {
    /// Of the texel that is nearest to a point, which every filter reads. `number` is the first level that is read.
    pub(super) fn locate_nearest(&self, access: &ImageAccess, point: &Point, number: Int) -> Texel {
        if self.is_planar() {
            return [Int::from(0).0; 4];
        }
        let level = self.level(if self.params.mips { number.umin(self.count() - 1) } else { 0.into() }, false);
        let axes = self.axes(access, &Point { linear: false.into(), ..*point }, &level);
        let inside = axes.iter().fold(true.into(), |all: Bool, axis| all & axis.inside[0]);
        level.whereabouts(level.offset_of(axes.map(|axis| axis.texels[0])), inside)
    }
}
