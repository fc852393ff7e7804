//! Loading the texels around a point of one level.

use super::address::{Axis, Second};
use super::cube::Face;
use super::level::{Level, Position};
use crate::ir::{self, Bool, Int, Value, Word};

pub struct StoredTexel {
    pub words: Vec<Int>,
    /// False where the border stands in for it.
    pub inside: Bool,
}

impl StoredTexel {
    pub fn is_like(&self, other: &StoredTexel) -> Bool {
        let words = self.words.iter().zip(&other.words);
        words.fold(self.inside & other.inside, |is_like, (&own, &other)| is_like & own.eq(other))
    }
}

/// How the texels of a footprint are loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Loading {
    ByLanes,
    /// Only where `Level::suits_rows` holds in all lanes.
    ByRows,
}

impl Level {
    /// Whether a footprint that is `filtered` along both axes of a plane, or along none, can be loaded by rows.
    pub fn suits_rows(&self, [across, down, slice]: [Axis; 3], is_filtered: bool) -> Bool {
        let [left, right] = across.texels;
        let suits =
            |row: Int| self.is_by_rows(self.offset_of([left, row, slice.texels[0]]).low, left, is_filtered.into());
        let mut all = suits(down.texels[0]);
        if is_filtered && across.second == Second::Unknown {
            all = all & (left + 1).eq(right);
        }
        if is_filtered && down.second == Second::Unknown {
            all = all & suits(down.texels[1]);
        }
        all
    }

    /// With x changing fastest. The first `filtered` axes take both their texels, and the others their first.
    pub fn footprint(&self, axes: [Axis; 3], filtered: usize, loading: Loading) -> Vec<StoredTexel> {
        // Each bit of a corner's number says which end of an axis it is at.
        let corners = 0..1usize << filtered;
        let end = |corner: usize, axis: usize| corner >> axis & 1;
        let position = |corner: usize| std::array::from_fn(|axis| axes[axis].texels[end(corner, axis)]);
        let inside = |corner: usize| [0, 1, 2].map(|axis| axes[axis].inside[end(corner, axis)]);
        let positions: Vec<Position> = corners.clone().map(position).collect();

        // Away from the edges, both texels of a row come with one load.
        let can_pair = filtered > 0 && matches!(self.format.bytes, 1 | 2 | 4 | 8) && self.has_plain_rows();
        let [left, right] = axes[0].texels;
        let are_neighbours = (left + 1).eq(right);
        let words = match axes[0].second {
            _ if loading == Loading::ByRows => {
                let load = |corner: usize| {
                    let [_, y, z] = positions[corner];
                    self.load_rows(self.offset_of([left, y, z]).low, end(corner, 0) as u32)
                };
                corners.clone().flat_map(load).collect()
            }
            _ if !can_pair => self.load(&positions),
            Second::Unknown => {
                let in_pairs = || positions.iter().step_by(2).flat_map(|&position| self.load_pair(position)).collect();
                ir::choose_usually(&[are_neighbours.all()], in_pairs, || self.load(&positions))
            }
            second => self.load_pairs_inside(&positions, second),
        };
        self.split_into_texels(&words, corners.map(inside).map(|[x, y, z]| x & y & z))
    }

    /// Loads rows of two texels. Where the first is in the last column, the pair that ends with it is loaded instead.
    /// In a level that is one texel wide, that reads a texel too far, for which `ImageInfo` leaves room.
    fn load_pairs_inside(&self, positions: &[Position], second: Second) -> Vec<Value> {
        let rows = positions.as_chunks().0;
        let column = positions[0][0];
        let start = column.min((self.size[0] - 2).max(0));
        let is_moved = column.gt(start);
        let mut lefts = Vec::new();
        let mut rights = Vec::new();
        for &[[_, y, z], _] in rows {
            let pair = self.load_pair([start, y, z]);
            let (left, right) = pair.split_at(self.format.words());
            lefts.extend(left.iter().zip(right).map(|(&left, &right)| is_moved.select(right, left)));
            rights.extend(right);
        }
        if second == Second::NextOrWrapped {
            let has_next = (self.size[0] - 1).gt(column);
            let seconds: Vec<Position> = rows.iter().map(|&[_, right]| right).collect();
            rights = ir::choose_usually(&[has_next.all()], || rights.clone(), || self.load(&seconds));
        }
        let [lefts, rights] = [&lefts, &rights].map(|words| words.chunks(self.format.words()));
        lefts.zip(rights).flat_map(|(left, right)| [left, right].concat()).collect()
    }

    /// The words of a texel, and of the next one in its row.
    fn load_pair(&self, position: Position) -> Vec<Value> {
        let bytes = self.format.bytes;
        let words = self.texels.load(self.offset_of(position).low, 2 * bytes);
        if bytes >= 4 {
            return words;
        }
        [0, 8 * bytes].map(|first_bit| Int(words[0]).field(first_bit, 8 * bytes).0).into()
    }

    fn split_into_texels(&self, words: &[Value], inside: impl Iterator<Item = Bool>) -> Vec<StoredTexel> {
        let texels = words.chunks(self.format.words()).zip(inside);
        texels.map(|(words, inside)| StoredTexel { words: words.iter().copied().map(Int).collect(), inside }).collect()
    }

    /// The square of texels that starts at this column and row of a face, and may reach onto its neighbours.
    pub fn seamless_footprint(&self, first_layer: Int, face: Face, [column, row]: [Int; 2]) -> Vec<StoredTexel> {
        let [last_column, last_row, last_layer] = self.size.map(|size| size - 1);
        let on_face = || {
            let pair = |first: Int| Axis { texels: [first, first + 1], ..Axis::at(first) };
            let axes = [pair(column), pair(row), Axis::at((first_layer + face.number()).umin(last_layer))];
            self.footprint(axes, 2, Loading::ByLanes)
                .into_iter()
                .flat_map(|texel| texel.words)
                .map(Word::value)
                .collect()
        };
        let across_edges = || {
            self.load(&[(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                let [x, y, face] = face.neighbour([column + right, row + down], self.size[0]);
                [x, y.umin(last_row), (first_layer + face).umin(last_layer)]
            }))
        };
        let words = ir::choose((column.below(last_column) & row.below(last_row)).all(), on_face, across_edges);
        self.split_into_texels(&words, std::iter::repeat(true.into()))
    }

    /// A tile's rows are too short for the CPU to see the next ones coming. So this asks for what the block of pixels
    /// that is eight rows further down will read, given what the present block does.
    pub fn prefetch_below(&self, offsets: Int) {
        const LANE_TWO_ROWS_DOWN: u32 = 8;
        // The other taps of a filter read much the same.
        if !self.texels.base.is_new() {
            return;
        }
        let first = offsets.extract(0);
        let two_rows = offsets.extract(LANE_TWO_ROWS_DOWN) - first;
        let mut row = self.texels.base + (first + two_rows * 4);
        for _ in 0..4 {
            row.prefetch();
            row = row + two_rows.sar(1);
        }
    }
}
