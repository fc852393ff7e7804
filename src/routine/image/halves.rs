//! Filtering texels of four 16-bit floats, *by pixels*.
//!
//! A CPU converts such floats straight from memory, in the order in which they lie. So here the four lanes of a quad hold
//! the four components of one of its pixels, until the end. That takes one transposition, where lanes that are pixels take
//! one for each tap, and of narrow words. The arithmetic is that of `filter`, and so are the bits.

use super::Texture;
use super::address::Axis;
use super::filter::{if_weighed, lerp_where_weighed};
use super::level::Level;
use super::point::Point;
use crate::ir::{self, Float, Int, Word, math};
use crate::resource::Reduction;
use crate::routine::texel::Texel;
use crate::spirv::ImageAccess;

/// Transposes the four by four words of each quad.
fn transpose(rows: Texel) -> Texel {
    let [a, b, c, d] = rows.map(Float);
    let [firsts, lasts] = [[0, 1, 0, 1], [2, 3, 2, 3]].map(|two| (a.quad_merge(b, two), c.quad_merge(d, two)));
    let [even, odd] = [[0, 2, 0, 2], [1, 3, 1, 3]];
    [(firsts, even), (firsts, odd), (lasts, even), (lasts, odd)]
        .map(|((upper, lower), lanes)| upper.quad_merge(lower, lanes).0)
}

/// The texels around the points of one level.
#[derive(Clone, Copy)]
struct Around<'a> {
    level: &'a Level,
    axes: [Axis; 3],
    /// Whether a texel without weight must not count, even if it is infinite.
    drops_unweighed: bool,
    /// Whether the second texel across is known to follow the first in memory.
    is_in_pairs: bool,
}

impl Around<'_> {
    /// Only the first or the second texel along an axis.
    fn end(mut self, axis: usize, end: usize) -> Self {
        self.axes[axis] = self.axes[axis].end(end);
        self
    }

    /// Of the first texel.
    fn offsets(self) -> Int {
        self.level.offset_of(self.axes.map(|axis| axis.texels[0])).low
    }

    /// The components of each quad's pixel of this number, filtered along these axes in turn.
    fn mix(self, along: &[usize], pixel: u8) -> Float {
        let Some((&axis, earlier)) = along.split_last() else {
            let [texel] = self.level.texels.load_halves(self.offsets(), pixel);
            return texel;
        };
        let [from, to] = if axis == 0 && self.is_in_pairs {
            self.level.texels.load_halves(self.offsets(), pixel)
        } else {
            [0, 1].map(|end| self.end(axis, end).mix(earlier, pixel))
        };
        let lerp = if self.drops_unweighed { lerp_where_weighed } else { math::lerp };
        if from == to { from } else { lerp(from, to, self.axes[axis].weight.quad_swizzle([pixel; 4])) }
    }

    fn mix_all(self, along: &[usize]) -> Texel {
        [0, 1, 2, 3].map(|pixel| self.mix(along, pixel).0)
    }
}

impl Texture {
    pub(super) fn suits_pixels(&self, access: &ImageAccess, point: &Point, level: &Level, axes: [Axis; 3]) -> bool {
        let offsets = level.offset_of(axes.map(|axis| axis.texels[0]));
        let has_borders = axes.iter().flat_map(|axis| axis.inside).any(|inside| inside.constant().is_none());
        level.has_four_halves()
            && !(offsets.low.is_uniform() || offsets.high.is_some() || has_borders)
            && (point.face.is_none() || self.sampling.non_seamless)
            && self.sampling.reduction == Reduction::Average
            && !access.instruction.compares
    }

    /// What `filter_weighed_taps` gives, where `suits_pixels` holds.
    pub(super) fn filter_by_pixels(
        &self,
        access: &ImageAccess,
        point: &Point,
        level: &Level,
        axes: [Axis; 3],
    ) -> Texel {
        let [across, down, _] = axes;
        let may_be_centred = self.may_be_centred(access, point);
        let singly = Around { level, axes, drops_unweighed: may_be_centred, is_in_pairs: false };
        let in_pairs = Around { is_in_pairs: true, ..singly };
        let filtered = &[0, 1, 2][..point.filtered_axes()];
        let [left, right] = across.texels;
        let are_neighbours = (left + 1).eq(right) & level.has_plain_rows();
        // They take long enough to be worth having before the pause.
        for end in 0..2 {
            singly.end(1, end).offsets();
        }
        ir::strands::pause();
        if filtered.is_empty() {
            return transpose(singly.mix_all(filtered));
        }
        let lanes = access.mask | access.is_converged;
        let away_from_edges = || {
            if !may_be_centred {
                return in_pairs.mix_all(filtered);
            }
            let one_row =
                || if_weighed(across.weight, lanes, || in_pairs.mix_all(&[0]), || self.unmixed(singly.mix_all(&[])));
            let two_rows = || if_weighed(across.weight, lanes, || in_pairs.mix_all(&[0, 1]), || singly.mix_all(&[1]));
            if_weighed(down.weight, lanes, two_rows, one_row)
        };
        let words = ir::choose_usually(
            &[are_neighbours.all()],
            || away_from_edges().into(),
            || singly.mix_all(filtered).into(),
        );
        transpose(std::array::from_fn(|pixel| words[pixel]))
    }
}
