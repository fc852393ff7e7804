//! Reading the texels around a point of one level, and filtering them.

use super::address::{Axis, Coordinate};
use super::cube::Face;
use super::{Level, Texture};
use crate::format::Numeric;
use crate::ir::{self, Bool, Float, Int, Value, Word, math};
use crate::resource::descriptor::SamplerDescriptor;
use crate::resource::{AddressMode, Reduction};
use crate::routine::pixel::compare_floats;
use crate::routine::texel::{self, Texel};
use crate::spirv::ImageAccess;
use ash::vk;

/// Where to sample, in any level.
#[derive(Clone, Copy)]
pub struct Point {
    pub coordinates: [Float; 3],
    /// How many of the coordinates are filtered along.
    pub axes: usize,
    /// The layer, or the first layer of the cube.
    pub layer: Int,
    pub face: Option<Face>,
    /// The lanes that filter linearly.
    pub linear: Bool,
}

/// The stored words of each texel, with x changing fastest, and whether it is inside the border.
type Footprint = Vec<(Vec<Int>, Bool)>;

impl Level {
    /// `axes` are linearly filtered; the others take their first texel.
    fn footprint(&self, [x, y, z]: [Axis; 3], axes: usize) -> Footprint {
        let (bytes, ends) = (self.format.bytes, |axis: usize| 0..1 + usize::from(axis < axes));
        let rows: Vec<(usize, usize)> = ends(2).flat_map(|k| ends(1).map(move |j| (j, k))).collect();
        let position = |i: usize, (j, k): (usize, usize)| [x.texels[i], y.texels[j], z.texels[k]];
        let positions: Vec<_> = rows.iter().flat_map(|&row| ends(0).map(move |i| position(i, row))).collect();
        let singly = || self.load(&positions);
        let in_pairs = || {
            let split = |words: Vec<Value>| {
                if bytes < 4 {
                    [0, 8 * bytes].map(|first| Int(words[0]).field(first, 8 * bytes).0).into()
                } else {
                    words
                }
            };
            rows.iter()
                .flat_map(|&row| split(self.texels.load(self.offset_of(position(0, row)).low, 2 * bytes)))
                .collect()
        };
        // Away from the edges, both texels of a row come with one load.
        let can_pair = axes > 0 && matches!(bytes, 1 | 2 | 4 | 8) && self.has_plain_rows();
        let words = ir::choose((x.texels[0] + 1).eq(x.texels[1]).all() & can_pair, in_pairs, singly);
        let inside = rows.iter().flat_map(|&(j, k)| ends(0).map(move |i| x.inside[i] & y.inside[j] & z.inside[k]));
        words
            .chunks(self.format.words())
            .map(|words| words.iter().map(|&word| Int(word)).collect())
            .zip(inside)
            .collect()
    }

    /// A tile's rows are too short for the CPU to see the next ones coming. So this asks for what the block of pixels
    /// that is eight rows further down will read, given what the present block does.
    fn prefetch_below(&self, offsets: Int) {
        let first = offsets.extract(0);
        let two_rows = offsets.extract(8) - first;
        let mut row = self.texels.base + (first + two_rows * 4);
        for _ in 0..4 {
            row.prefetch();
            row = row + two_rows.sar(1);
        }
    }

    fn seamless_footprint(&self, point: &Point, face: Face, [column, row]: [Int; 2]) -> Footprint {
        let last = self.size[0] - 1;
        let on_face = || {
            let axis = |first: Int| Axis { texels: [first, first + 1], ..Axis::at(first) };
            let axes = [axis(column), axis(row), Axis::at((point.layer + face.number()).umin(self.size[2] - 1))];
            self.footprint(axes, 2).into_iter().flat_map(|(words, _)| words).map(|word| word.0).collect()
        };
        let across_edges = || {
            self.load(&[(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                let [x, y, face] = face.neighbour([column + right, row + down], self.size[0]);
                [x, y.umin(self.size[1] - 1), (point.layer + face).umin(self.size[2] - 1)]
            }))
        };
        let words = ir::choose((column.below(last) & row.below(self.size[1] - 1)).all(), on_face, across_edges);
        words
            .chunks(self.format.words())
            .map(|words| (words.iter().map(|&word| Int(word)).collect(), true.into()))
            .collect()
    }
}

impl Texture {
    fn coordinate(&self, access: &ImageAccess, point: &Point, level: &Level, axis: usize) -> Coordinate {
        let (value, offset, size) = (point.coordinates[axis], access.offset[axis], level.size[axis]);
        Coordinate { value, unnormalized: self.sampling.unnormalized, offset, size, linear: point.linear }
    }

    fn axes(&self, access: &ImageAccess, point: &Point, level: &Level) -> [Axis; 3] {
        let slice = point.face.map_or(point.layer, |face| (point.layer + face.number()).umin(level.size[2] - 1));
        let is_seamless = point.face.is_some() && !self.sampling.non_seamless;
        std::array::from_fn(|axis| match axis {
            _ if axis >= point.axes => Axis::at(if axis == 2 { slice } else { 0.into() }),
            _ if is_seamless => self.coordinate(access, point, level, axis).wrap(AddressMode::ClampToEdge),
            _ => self.coordinate(access, point, level, axis).wrap(self.sampling.address[axis]),
        })
    }

    /// The texels around a point, as `texel::unpack_scaled` has them or as the results of comparing them, and the
    /// weights along each axis that is filtered.
    pub(super) fn taps(&self, access: &ImageAccess, point: &Point, level: &Level) -> (Vec<Texel>, Vec<Float>) {
        let filtered = if point.linear.constant() == Some(0) { 0 } else { point.axes };
        let coordinate = |axis| self.coordinate(access, point, level, axis);
        let seamless = point.face.filter(|_| !self.sampling.non_seamless);
        let (footprint, weights) = match seamless.filter(|_| filtered > 0) {
            Some(face) => {
                let [(column, across), (row, down)] =
                    [0, 1].map(|axis| coordinate(axis).split(point.coordinates[axis]));
                let first = [column, row].map(|first| first.min(level.size[0] - 1));
                (level.seamless_footprint(point, face, first), vec![across, down])
            }
            None => {
                let axes = self.axes(access, point, level);
                (level.footprint(axes, filtered), axes[..filtered].iter().map(|axis| axis.weight).collect())
            }
        };
        (footprint.into_iter().map(|(words, inside)| self.tap(access, level, &words, inside)).collect(), weights)
    }

    fn tap(&self, access: &ImageAccess, level: &Level, words: &[Int], inside: Bool) -> Texel {
        let (format, scales) = (level.format, texel::scales(level.format));
        let mut tap = texel::unpack_scaled(format, words);
        for component in (0..4).filter(|&component| format.channels[component].is_some() && inside.constant().is_none())
        {
            let border: Float = self.sampler.field(std::mem::offset_of!(SamplerDescriptor, border) + 4 * component);
            let border = Bool::from(!level.tests_residency).keep(border);
            tap[component] = inside.select(tap[component], (texel::clamp(format, border) * scales[component]).0);
        }
        if access.instruction.compares {
            let reference =
                if format.numeric == Numeric::Unorm { access.reference.clamp(0.0, 1.0) } else { access.reference };
            let passes = compare_floats(
                vk::CompareOp::from_raw(self.sampling.compare as i32),
                reference,
                Float(texel::unscale(format, tap)[0]),
            );
            tap[0] = passes.keep(Float::from(1.0)).0;
        }
        tap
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

    pub(super) fn filter(&self, access: &ImageAccess, point: &Point, level: &Level) -> Texel {
        let mix = || {
            let (taps, weights) = self.taps(access, point, level);
            let halve =
                |taps: Vec<Texel>, weight| taps.chunks(2).map(|pair| self.reduce(pair[0], pair[1], weight)).collect();
            weights.into_iter().fold(taps, halve)[0].to_vec()
        };
        // An image without mips is often drawn texel for pixel, where filtering comes to reading one texel.
        let may_be_centred =
            !self.params.mips && point.axes == 2 && point.face.is_none() && point.linear.constant() == Some(!0);
        let axes @ [x, y, _] = self.axes(access, point, level);
        if point.axes == 2 && point.face.is_none() && !self.params.is_large {
            level.prefetch_below(level.offset_of(axes.map(|axis| axis.texels[0])).low);
        }
        let centred = || {
            level
                .footprint(axes, 0)
                .iter()
                .flat_map(|(words, inside)| self.tap(access, level, words, *inside))
                .collect()
        };
        let is_off_centre = ((x.weight + y.weight).gt(0.0) & access.mask).any();
        let words = ir::choose(is_off_centre | !may_be_centred, mix, centred);
        std::array::from_fn(|component| words[component])
    }
}
