//! The sieve: rejects, culls and boxes small filled triangles, exactly as `render::geometry::setup` does one by one.

use super::{Key, arguments, for_each_turn, read_only_array};
use crate::abi::LANES;
use crate::abi::pixel::Triangle;
use crate::abi::sieve::{SieveArguments, Sifted};
use crate::abi::vertex::{Placement, SUBPIXEL_BITS, SUBPIXELS, outside};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Int, Word};
use std::mem::offset_of;

/// In pixels along each axis. Up to here an area fits in a word, and a box touches at most four tiles.
const MAX_EXTENT: u32 = 64;

/// Triangles of this doubled area or more, in subpixels, are left unfinished.
#[derive(Hash)]
pub struct SieveKey {
    pub large_area: u32,
}

#[derive(Clone, Copy)]
struct Corner {
    /// The byte offset of its record.
    record: Int,
    /// In subpixels.
    at: [Int; 2],
    outside: Int,
}

fn along(field: usize, axis: usize) -> Int {
    arguments().field(field + 4 * axis)
}

/// The corners of the triangles with these numbers, starting with the provoking one.
fn load_corners(numbers: Int) -> [Corner; 3] {
    let vertices = read_only_array(offset_of!(SieveArguments, corners)).load(numbers * 12, 16);
    let provoking_last: Bool = arguments().field(offset_of!(SieveArguments, provoking_last));
    std::array::from_fn(|place| {
        let vertex = Int(provoking_last.select(vertices[(place + 2) % 3], vertices[place]));
        let vertex = vertex.umin(arguments().field::<Int>(offset_of!(SieveArguments, last_vertex)));
        let words =
            read_only_array(offset_of!(SieveArguments, placements)).load(vertex * size_of::<Placement>() as u32, 16);
        let word = |field: usize| Int(words[field / 4]);
        let record_bytes: Int = arguments().field(offset_of!(SieveArguments, record_bytes));
        Corner {
            record: vertex * record_bytes + arguments().field::<Int>(offset_of!(SieveArguments, first_record)),
            at: [word(offset_of!(Placement, x)), word(offset_of!(Placement, y))],
            outside: word(offset_of!(Placement, outside)),
        }
    })
}

/// The first and last pixel along an axis whose samples lie between these places.
fn pixels_between(least: Int, most: Int, axis: usize) -> [Int; 2] {
    let to_first = Int::from(SUBPIXELS as u32 - 1) - along(offset_of!(SieveArguments, last_samples), axis);
    let first = (least + to_first).sar(SUBPIXEL_BITS);
    let last = (most - along(offset_of!(SieveArguments, first_samples), axis)).sar(SUBPIXEL_BITS);
    [first.max(along(offset_of!(SieveArguments, min), axis)), last.min(along(offset_of!(SieveArguments, max), axis))]
}

impl SieveKey {
    fn sift(&self, numbers: Int, output: Memory) {
        let [a, b, c] = load_corners(numbers);
        let least = [0, 1].map(|axis| a.at[axis].min(b.at[axis]).min(c.at[axis]));
        let most = [0, 1].map(|axis| a.at[axis].max(b.at[axis]).max(c.at[axis]));
        let area = (b.at[0] - a.at[0]) * (c.at[1] - a.at[1]) - (c.at[0] - a.at[0]) * (b.at[1] - a.at[1]);
        let is_wide = (most[0] - least[0]).max(most[1] - least[1]).gt(MAX_EXTENT << SUBPIXEL_BITS);
        let needs_clipping = ((a.outside | b.outside | c.outside) & outside::NEEDS_CLIPPING).ne(0);

        let flag = |field: usize| arguments().field::<Bool>(field);
        let is_clockwise = area.gt(0);
        let is_back = is_clockwise ^ flag(offset_of!(SieveArguments, front_is_clockwise));
        let is_culled =
            is_back.select(flag(offset_of!(SieveArguments, culls_back)), flag(offset_of!(SieveArguments, culls_front)));
        let [columns, rows] = [0, 1].map(|axis| pixels_between(least[axis], most[axis], axis));
        let is_empty = columns[0].gt(columns[1]) | rows[0].gt(rows[1]) | area.eq(0);

        let survives = (a.outside & b.outside & c.outside & outside::REJECTS).eq(0);
        let is_unknown = needs_clipping | is_wide;
        let sets = [
            (offset_of!(Sifted, survivors), survives),
            (offset_of!(Sifted, kept), survives & (is_unknown | !(is_culled | is_empty))),
            (offset_of!(Sifted, unfinished), is_unknown | area.abs().gt(self.large_area - 1)),
        ];
        for (field, lanes) in sets {
            output.store((field as u32).into(), 4, &[lanes.bits(0).0], true.into());
        }

        let mut words = [Int::from(0).0; size_of::<Triangle>() / 4];
        let fields = [
            (offset_of!(Triangle, vertices), a.record),
            (offset_of!(Triangle, vertices) + 4, is_clockwise.select(b.record, c.record)),
            (offset_of!(Triangle, vertices) + 8, is_clockwise.select(c.record, b.record)),
            (offset_of!(Triangle, min), columns[0] | rows[0] << u16::BITS),
            (offset_of!(Triangle, max), columns[1] | rows[1] << u16::BITS),
            (offset_of!(Triangle, id), read_only_array(offset_of!(SieveArguments, ids)).word(numbers * 4)),
            (offset_of!(Triangle, is_back), is_back.keep(Int::from(1))),
        ];
        for (field, word) in fields {
            words[field / 4] = word.value();
        }
        let triangles = Int::lane() * size_of::<Triangle>() as u32 + offset_of!(Sifted, triangles) as u32;
        output.store_words(triangles, &words, true.into());
    }
}

impl Key for SieveKey {
    type Arguments = SieveArguments;
    const KIND: &'static str = "sieve";

    fn emit(&self) {
        for_each_turn(arguments().field(offset_of!(SieveArguments, count)), true, |turn| {
            let output = arguments().pointer(offset_of!(SieveArguments, output)) + turn * size_of::<Sifted>() as u32;
            self.sift(turn * LANES as u32 + Int::lane(), output.mutable());
        });
    }
}
