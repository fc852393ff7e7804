//! The records that pass vertices from stage to stage, and the code that writes them.
//!
//! A record is a row of words: the vertex's place on the screen, and then the varyings that the next stage reads. Only
//! the last stage fills in the place, and it also writes a `Placement` for set-up.

use crate::abi::vertex::{GUARD_BAND, Placement, SCREEN_WORDS, SUBPIXELS, StageArguments, Transform, outside};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Float, Int, Ptr, Value, Word};
use crate::routine::arguments;
use crate::spirv::{BuiltIn, Io, Key};
use std::mem::offset_of;

/// Records are read and written in groups of this many words.
const GROUP_WORDS: usize = 4;
const GROUP_BYTES: u32 = 4 * GROUP_WORDS as u32;
/// As `maxClipDistances` and `maxCullDistances` say.
const MAX_DISTANCES: u32 = 8;

/// The varyings of a record, in order.
#[derive(Clone, Default, Hash)]
pub struct Layout(Vec<Key>);

impl Layout {
    pub fn new(keys: impl IntoIterator<Item = Key>) -> Layout {
        let mut keys: Vec<Key> = keys.into_iter().collect();
        keys.sort();
        keys.dedup();
        Layout(keys)
    }

    /// Which word of the record a varying is.
    pub fn word(&self, key: Key) -> Option<usize> {
        self.0.binary_search(&key).ok().map(|place| SCREEN_WORDS + place)
    }

    pub fn words(&self) -> usize {
        SCREEN_WORDS + self.0.len().next_multiple_of(GROUP_WORDS)
    }

    pub fn bytes(&self) -> u32 {
        4 * self.words() as u32
    }

    /// Reads a varying of the record at each lane's offset. One that the record lacks is zero.
    pub(super) fn load(&self, records: Memory, offsets: Int, key: Key) -> Value {
        let zero = Int::from(0).0;
        let Some(word) = self.word(key) else { return zero };
        let group = Memory { base: records.base + (word / GROUP_WORDS) as u32 * GROUP_BYTES, ..records };
        group.load(offsets, GROUP_BYTES)[word % GROUP_WORDS]
    }
}

/// How the last stage places its vertices.
#[derive(Clone, Copy, Hash)]
pub struct Clipping {
    pub clips_depth: bool,
    pub negative_one_to_one: bool,
}

/// What a stage writes.
#[derive(Clone, Hash)]
pub struct Output {
    pub layout: Layout,
    /// Present for the last stage.
    pub clipping: Option<Clipping>,
}

/// The words that a shader has written for the vertex of each lane. The first of a key counts.
#[derive(Clone, Copy)]
struct Written<'a>(&'a [(Io, Value)]);

impl Written<'_> {
    fn find(self, key: Key) -> Option<(Io, Float)> {
        self.0.iter().find(|(io, _)| io.key == key).map(|&(io, word)| (io, Float(word)))
    }

    fn built_in(self, built_in: BuiltIn, component: u32) -> Option<Float> {
        self.find(Key::BuiltIn(built_in, component)).map(|(_, word)| word)
    }

    /// Only interpolation hides the bits of a NaN.
    fn varying(self, key: Key, is_rasterized: bool) -> Value {
        let Some((io, word)) = self.find(key) else { return Int::from(0).0 };
        let is_interpolated = is_rasterized && !io.flat && io.capture.is_none();
        if is_interpolated { word.0 } else { word.observe().0 }
    }
}

/// A vertex on the screen of the first viewport.
struct Projected {
    /// In subpixels, not yet rounded.
    x: Float,
    y: Float,
    depth: Float,
    reciprocal_w: Float,
}

impl Projected {
    /// Computes exactly what `Transform::project` does, so that clipping makes no cracks.
    fn new(clip: [Float; 4]) -> Projected {
        let reciprocal_w = 1.0 / clip[3];
        let [x, y, depth] = std::array::from_fn(|axis| {
            let term =
                |field: usize| arguments().field::<Float>(offset_of!(StageArguments, transform) + field + 4 * axis);
            clip[axis] * reciprocal_w * term(offset_of!(Transform, scale)) + term(offset_of!(Transform, offset))
        });
        Projected { x, y, depth, reciprocal_w }
    }

    /// Whether the rasterizer can take it as it is.
    fn is_placed(&self, w: Float) -> Bool {
        let [low, high] = GUARD_BAND.map(|limit| limit * SUBPIXELS);
        w.gt(0.0) & self.x.ge(low) & self.x.le(high) & self.y.ge(low) & self.y.le(high) & !self.depth.is_nan()
    }
}

impl Clipping {
    /// The bits of `Placement::outside`.
    fn outside(self, written: Written, [x, y, z, w]: [Float; 4], is_placed: Bool) -> Int {
        let sides = [x.lt(-w), x.gt(w), y.lt(-w), y.gt(w)];
        let mut tests: Vec<(Bool, u32)> = (0..).zip(sides).map(|(side, is_outside)| (is_outside, 1 << side)).collect();
        tests.push((!is_placed, outside::UNPLACED));
        if self.clips_depth {
            let near = if self.negative_one_to_one { -w } else { 0.0.into() };
            tests.extend([(z.lt(near), outside::NEAR), (z.gt(w), outside::FAR)]);
        }
        let kinds = [
            (BuiltIn::ClipDistance, outside::FIRST_CLIP_DISTANCE),
            (BuiltIn::CullDistance, outside::FIRST_CULL_DISTANCE),
        ];
        for (kind, first_bit) in kinds {
            for number in 0..MAX_DISTANCES {
                let Some(distance) = written.built_in(kind, number) else { continue };
                tests.push((distance.lt(0.0), 1 << (first_bit + number)));
            }
        }
        tests.into_iter().fold(Int::from(0), |bits, (is_outside, bit)| bits | is_outside.keep(Int::from(bit)))
    }
}

impl Output {
    /// Writes the record, and the placement if it is the last stage, of the vertex with each lane's number.
    pub(super) fn store(&self, outputs: &[(Io, Value)], numbers: Int, mask: Bool) {
        let written = Written(outputs);
        let records = arguments().pointer(offset_of!(StageArguments, output));
        let offsets = numbers * self.layout.bytes();
        self.store_varyings(written, records, offsets, mask);
        let Some(clipping) = self.clipping else { return };

        let clip = [0, 1, 2, 3].map(|component| written.built_in(BuiltIn::Position, component).unwrap_or(0.0.into()));
        let projected = Projected::new(clip);
        let outside = clipping.outside(written, clip, projected.is_placed(clip[3]));
        let [x, y] = [projected.x, projected.y].map(Float::round_to_int);
        let in_pixels = |subpixels: Int| (subpixels.to_float() / SUBPIXELS).0;
        let place = [in_pixels(x), in_pixels(y), projected.depth.0, projected.reciprocal_w.0];
        records.mutable().store(offsets, GROUP_BYTES, &place, mask);

        let placements = arguments().pointer(offset_of!(StageArguments, placements));
        let offsets = numbers * size_of::<Placement>() as u32;
        let point_size = written.built_in(BuiltIn::PointSize, 0).unwrap_or(1.0.into());
        placements.mutable().store(offsets, GROUP_BYTES, &[x.0, y.0, outside.0, point_size.0], mask);
        let clips = placements + offset_of!(Placement, clip) as u32;
        clips.mutable().store(offsets, GROUP_BYTES, &clip.map(Word::value), mask);
    }

    fn store_varyings(&self, written: Written, records: Ptr, offsets: Int, mask: Bool) {
        for (number, keys) in (0..).zip(self.layout.0.chunks(GROUP_WORDS)) {
            // The last group is filled up with its last varying.
            let varying = |word: usize| written.varying(keys[word.min(keys.len() - 1)], self.clipping.is_some());
            let words: [Value; GROUP_WORDS] = std::array::from_fn(varying);
            let group = records + (4 * SCREEN_WORDS as u32 + number * GROUP_BYTES);
            group.mutable().store(offsets, GROUP_BYTES, &words, mask);
        }
    }
}
