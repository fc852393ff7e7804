//! Loading a matrix that lies wholly inside its memory. One test then serves for all elements, and they come by lines.
//!
//! A *line* is a row, or a column if the matrix lies by columns. Its elements follow each other in memory.

use super::Shape;
use crate::ir::memory::Memory;
use crate::ir::{self, Bool, Int, Stability, Value, Word};
use crate::spirv::emit::memory::Site;
use crate::spirv::types::Scalar;

/// A matrix that reaches over less than this has offsets that cannot wrap around.
const MAX_BYTES: u32 = 1 << 30;
/// Where a component has more rows than this, loading each in all lanes costs more than finding them at run time.
const FEW_ROWS: usize = 2;

/// How a matrix lies in memory.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub shape: Shape,
    pub scalar: Scalar,
    /// The bytes from one line to the next.
    pub stride: Int,
    pub by_columns: bool,
}

/// The values that `of` has in the lanes, each once.
fn distinct(of: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut all: Vec<u32> = (0..ir::lanes() as u32).map(of).collect();
    all.sort();
    all.dedup();
    all
}

/// Gives each lane the word that `source` has for the number that the lane asks for.
pub(super) fn pick<W: Word>(wanted: impl Fn(u32) -> u32, source: impl Fn(u32) -> W) -> W {
    let numbers = distinct(&wanted);
    let by_lane = Int::pattern(wanted);
    numbers[1..].iter().fold(source(numbers[0]), |found, &number| by_lane.eq(number).select(source(number), found))
}

impl Placement {
    fn element_bytes(self) -> u32 {
        self.scalar.bits / 8
    }

    /// Whether the matrix lies inside, if it starts at a uniform site.
    pub fn fits(self, site: Site) -> Bool {
        let Shape { rows, columns, .. } = self.shape;
        let (lines, length) = if self.by_columns { (columns, rows) } else { (rows, columns) };
        let is_compact = self.stride.below(MAX_BYTES / lines);
        let bytes = self.stride * (lines - 1) + length * self.element_bytes();
        site.size.map_or(is_compact, |size| is_compact & !size.below(bytes) & !site.offset.above(size - bytes))
    }

    /// The components, if it fits.
    pub fn load(self, site: Site) -> Vec<Value> {
        // The loads must stay behind the test.
        let stability =
            if site.memory.stability == Stability::Constant { Stability::ReadOnly } else { site.memory.stability };
        let memory = Memory { base: site.memory.base + site.offset, stability, ..site.memory };
        let Shape { rows, columns, lanes } = self.shape;
        if self.by_columns && lanes.is_multiple_of(columns) && (rows * self.element_bytes()).is_multiple_of(4) {
            return self.load_columns(memory);
        }
        (0..self.shape.components()).map(|component| self.load_component(memory, component)).collect()
    }

    fn load_component(self, memory: Memory, component: usize) -> Value {
        let bytes = self.element_bytes();
        let cells = self.shape.cells(component);
        if self.by_columns {
            return memory.load(cells.column * self.stride + cells.row * bytes, bytes)[0];
        }
        let row_of = |lane: u32| self.shape.cell(component, lane).row;
        if self.stride.constant().is_some() || distinct(row_of).len() > FEW_ROWS {
            return memory.load(cells.row * self.stride + cells.column * bytes, bytes)[0];
        }
        pick(row_of, |row| {
            Memory { base: memory.base + self.stride * row, ..memory }.load(cells.column * bytes, bytes)[0]
        })
    }

    /// Each lane has elements of one column only. It loads all of that, and takes its own.
    fn load_columns(self, memory: Memory) -> Vec<Value> {
        let bytes = self.element_bytes();
        let words = memory.load_words(self.shape.cells(0).column * self.stride, (self.shape.rows * bytes / 4) as usize);
        let own_element = |component: usize| {
            let first_byte = |lane: u32| self.shape.cell(component, lane).row * bytes;
            let word = pick(|lane| first_byte(lane) / 4, |number| Int(words[number as usize]));
            (word >> Int::pattern(|lane| 8 * (first_byte(lane) % 4))).field(0, 8 * bytes).0
        };
        (0..self.shape.components()).map(own_element).collect()
    }
}
