//! Filtering within one level.

use super::Texture;
use super::address::{Axis, Coordinate};
use super::footprint::{Loading, StoredTexel};
use super::level::Level;
use super::point::Point;
use crate::abi::descriptor::SamplerDescriptor;
use crate::format::Numeric;
use crate::ir::{self, Bool, Float, Word, math};
use crate::resource::{AddressMode, Reduction};
use crate::routine::compare;
use crate::routine::texel::{self, Texel};
use crate::spirv::{ImageAccess, ImageOperation};
use ash::vk;
use std::mem::offset_of;

impl Texture {
    fn coordinate(&self, access: &ImageAccess, point: &Point, level: &Level, axis: usize) -> Coordinate {
        Coordinate {
            value: point.coordinates[axis],
            unnormalized: self.sampling.unnormalized,
            offset: access.offset[axis],
            size: level.size[axis],
            linear: point.linear,
            gathers: access.instruction.operation == ImageOperation::Gather,
        }
    }

    pub(super) fn axes(&self, access: &ImageAccess, point: &Point, level: &Level) -> [Axis; 3] {
        let slice = point.face.map_or(point.layer, |face| (point.layer + face.number()).umin(level.size[2] - 1));
        let is_seamless = point.face.is_some() && !self.sampling.non_seamless;
        std::array::from_fn(|axis| match axis {
            _ if axis >= point.axes => Axis::at(if axis == 2 { slice } else { 0.into() }),
            _ if is_seamless => self.coordinate(access, point, level, axis).wrap(AddressMode::ClampToEdge),
            _ => self.coordinate(access, point, level, axis).wrap(self.sampling.address[axis]),
        })
    }

    /// The stored texels around a point, and the weight along each axis that is filtered.
    fn footprint(
        &self,
        access: &ImageAccess,
        point: &Point,
        level: &Level,
        loading: Loading,
    ) -> (Vec<StoredTexel>, Vec<Float>) {
        let filtered = point.filtered_axes();
        match point.face {
            Some(face) if filtered > 0 && !self.sampling.non_seamless => {
                let [(column, across), (row, down)] =
                    [0, 1].map(|axis| self.coordinate(access, point, level, axis).split(point.coordinates[axis]));
                let first = [column, row].map(|first| first.min(level.size[0] - 1));
                (level.seamless_footprint(point.layer, face, first), vec![across, down])
            }
            _ => {
                let axes = self.axes(access, point, level);
                (level.footprint(axes, filtered, loading), axes[..filtered].iter().map(|axis| axis.weight).collect())
            }
        }
    }

    /// The texels around a point, as `texel::unpack_scaled` has them, or the results of comparing them. Along x they
    /// change fastest.
    pub(super) fn taps(&self, access: &ImageAccess, point: &Point, level: &Level) -> Vec<Texel> {
        let (footprint, _) = self.footprint(access, point, level, Loading::ByLanes);
        footprint.iter().map(|stored| self.tap(access, level, stored)).collect()
    }

    fn tap(&self, access: &ImageAccess, level: &Level, stored: &StoredTexel) -> Texel {
        let format = level.format;
        let mut tap = texel::unpack_scaled(format, &stored.words);
        if stored.inside.constant().is_none() {
            for component in (0..4).filter(|&component| format.channels[component].is_some()) {
                tap[component] = stored.inside.select(tap[component], self.border(level, component).0);
            }
        }
        if access.instruction.compares {
            let is_normalized = format.numeric == Numeric::Unorm;
            let reference = if is_normalized { access.reference.clamp(0.0, 1.0) } else { access.reference };
            let depth = Float(texel::unscale(format, tap)[0]);
            let passes = compare::floats(vk::CompareOp::from_raw(self.sampling.compare as i32), reference, depth);
            tap[0] = passes.keep(Float::from(1.0)).0;
        }
        tap
    }

    /// Scaled as a texel is. The border is always resident.
    fn border(&self, level: &Level, component: usize) -> Float {
        let border: Float = self.sampler.field(offset_of!(SamplerDescriptor, border) + 4 * component);
        let border = Bool::from(!level.tests_residency).keep(border);
        texel::clamp(level.format, border) * texel::scales(level.format)[component]
    }

    /// Mixes two texels as the sampler's reduction mode says.
    pub(super) fn reduce(&self, from: Texel, to: Texel, weight: Float) -> Texel {
        std::array::from_fn(|component| {
            let (from, to) = (Float(from[component]), Float(to[component]));
            match self.sampling.reduction {
                _ if from == to => from.0,
                Reduction::Average => math::lerp(from, to, weight).0,
                Reduction::Min => weight.gt(0.0).select(from.min(to), from).0,
                Reduction::Max => weight.gt(0.0).select(from.max(to), from).0,
            }
        })
    }

    fn averages_floats(&self) -> bool {
        matches!(self.params.format.numeric, Numeric::Sfloat | Numeric::Ufloat)
            && self.sampling.reduction == Reduction::Average
    }

    /// What `reduce_where_weighed` gives without a weight: the same numbers, but a NaN is one that arithmetic has made.
    pub(super) fn unmixed(&self, texel: Texel) -> Texel {
        if self.averages_floats() { texel.map(|component| (Float(component) + -0.0).0) } else { texel }
    }

    /// As `reduce`, but where `to` has no weight the result is `from`, even beside an infinity. So a lane's result does
    /// not depend on whether its neighbours needed `to`.
    pub(super) fn reduce_where_weighed(&self, from: Texel, to: Texel, weight: Float) -> Texel {
        if !self.averages_floats() {
            return self.reduce(from, to, weight);
        }
        std::array::from_fn(|component| {
            let (from, to) = (Float(from[component]), Float(to[component]));
            if from == to { from.0 } else { lerp_where_weighed(from, to, weight).0 }
        })
    }

    pub(super) fn filter(&self, access: &ImageAccess, point: &Point, level: &Level) -> Texel {
        let axes @ [across, down, slice] = self.axes(access, point, level);
        let offset_of_row = |end: usize| level.offset_of([across.texels[0], down.texels[end], slice.texels[0]]).low;
        if point.is_on_plane() && !self.params.is_large && !down.texels[0].is_uniform() {
            level.prefetch_below(offset_of_row(0));
        }
        if self.suits_pixels(access, point, level, axes) {
            return self.filter_by_pixels(access, point, level, axes);
        }
        let skipping = |loading| self.filter_weighed_taps(access, point, level, loading);
        if !(access.in_blocks && access.is_converged && point.is_on_plane() && level.gains_by_rows()) {
            return skipping(Loading::ByLanes);
        }
        let suits_rows = level.suits_rows(axes, point.linear.constant() != Some(0));
        // Both ways want this, and it takes long enough to be worth having before the pause.
        offset_of_row(1);
        ir::strands::pause();
        // What is not read at its own scale is seldom read at the centres of its texels.
        let otherwise = || {
            if down.weight.is_uniform() {
                skipping(Loading::ByLanes)
            } else {
                self.filter_all_taps(access, point, level, Loading::ByLanes)
            }
        };
        choose_texel(suits_rows.all(), || skipping(Loading::ByRows), otherwise)
    }

    /// An image without mips is often read at the centres of its texels: along both axes when it is drawn texel for
    /// pixel, and along one in a separable filter or a table. A shadow map is read anywhere.
    pub(super) fn may_be_centred(&self, access: &ImageAccess, point: &Point) -> bool {
        let is_shadow_map = access.instruction.compares;
        !self.params.mips && !is_shadow_map && point.is_on_plane() && point.linear.constant() == Some(!0)
    }

    fn filter_all_taps(&self, access: &ImageAccess, point: &Point, level: &Level, loading: Loading) -> Texel {
        let reduce = if self.may_be_centred(access, point) { Texture::reduce_where_weighed } else { Texture::reduce };
        let (footprint, weights) = self.footprint(access, point, level, loading);
        let mixed = || {
            let mut texels: Vec<_> = footprint.iter().map(|stored| self.tap(access, level, stored)).collect();
            for &weight in &weights {
                texels = texels.chunks(2).map(|pair| reduce(self, pair[0], pair[1], weight)).collect();
            }
            texels[0]
        };
        // Decoding sRGB takes most of the time, and what is drawn or rendered without mips has large areas of one colour.
        if level.format.numeric != Numeric::Srgb || !self.may_be_centred(access, point) {
            return mixed();
        }
        let [first, others @ ..] = &footprint[..] else { unreachable!("a footprint has a texel") };
        let is_flat = others.iter().fold(Bool::from(true), |is_flat, other| is_flat & other.is_like(first));
        choose_texel(is_flat.all(), || self.tap(access, level, first), mixed)
    }

    /// Gives the same, but skips the taps that have no weight in any lane, where that is likely.
    fn filter_weighed_taps(&self, access: &ImageAccess, point: &Point, level: &Level, loading: Loading) -> Texel {
        let all_taps = || self.filter_all_taps(access, point, level, loading);
        if !self.may_be_centred(access, point) {
            return all_taps();
        }
        let axes @ [across, down, slice] = self.axes(access, point, level);
        let lanes = access.mask | access.is_converged;
        let first_tap = |axes| self.tap(access, level, &level.footprint(axes, 0, loading)[0]);
        // Blocks are decoded for all taps together.
        if level.blocks.is_some() || !crate::jit::backend().has_cheap_branches() {
            return if_weighed(across.weight + down.weight, lanes, all_taps, || self.unmixed(first_tap(axes)));
        }
        let row = |end: usize| {
            let axes = [across, down.end(end), slice];
            let mixed = || {
                let pair = level.footprint(axes, 1, loading);
                let [left, right] = [0, 1].map(|side| self.tap(access, level, &pair[side]));
                self.reduce_where_weighed(left, right, across.weight)
            };
            if_weighed(across.weight, lanes, mixed, || first_tap(axes))
        };
        let upper = row(0);
        if_weighed(down.weight, lanes, || self.reduce_where_weighed(upper, row(1), down.weight), || self.unmixed(upper))
    }
}

/// Where `to` has no weight the result is `from`, even beside an infinity.
pub fn lerp_where_weighed(from: Float, to: Float, weight: Float) -> Float {
    // Subtracting a zero keeps the sign of another.
    (-weight.gt(0.0).keep(from - to)).mul_add(weight, from)
}

fn choose_texel(condition: Bool, if_true: impl FnOnce() -> Texel, if_false: impl FnOnce() -> Texel) -> Texel {
    let words = ir::choose(condition, || if_true().into(), || if_false().into());
    std::array::from_fn(|component| words[component])
}

/// Runs `mixed` if any of these lanes has a weight, and else `unmixed`.
pub fn if_weighed(weight: Float, lanes: Bool, mixed: impl FnOnce() -> Texel, unmixed: impl FnOnce() -> Texel) -> Texel {
    choose_texel((weight.gt(0.0) & lanes).any(), mixed, unmixed)
}
