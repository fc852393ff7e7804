//! Matrices that are put in the routine's locals for the time of one instruction, where any lane can read any element.
//!
//! Each subgroup has its own copy, a word for each element, by rows.

use super::{Cell, Shape};
use crate::ir::memory::Memory;
use crate::ir::{self, Float, Int, Param, Ptr, Value};

/// The room that all instructions share.
#[derive(Default)]
pub struct Staging {
    offset: u32,
    bytes: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Staged {
    pub shape: Shape,
    memory: Memory,
}

/// For all subgroups.
fn bytes_for(shape: Shape) -> u32 {
    (4 * shape.components() * ir::lanes()) as u32
}

impl Staging {
    /// Room for matrices of these shapes. Whatever was staged before is lost.
    pub(super) fn room<const N: usize>(&mut self, shapes: [Shape; N]) -> [Staged; N] {
        let bytes: u32 = shapes.into_iter().map(bytes_for).sum();
        if bytes > self.bytes {
            // Doubling bounds the room that is left behind.
            self.bytes = bytes.next_power_of_two();
            self.offset = ir::reserve_local(self.bytes);
        }
        let mut offset = self.offset;
        shapes.map(|shape| {
            let memory = (Ptr::param(Param::Locals) + offset).mutable();
            offset += bytes_for(shape);
            Staged { shape, memory }
        })
    }
}

impl Staged {
    /// For each lane, the offset of its subgroup's element with this number.
    fn offsets(self, number: Int) -> Int {
        let elements = self.shape.components() as u32 * self.shape.lanes;
        (number + Int::pattern(|lane| lane / self.shape.lanes * elements)) * 4
    }

    fn number(self, cells: Cell<Int>) -> Int {
        cells.row * self.shape.columns + cells.column
    }

    fn component_numbers(self, component: usize) -> Int {
        Int::pattern(|lane| component as u32 * self.shape.lanes + lane % self.shape.lanes)
    }

    fn store(self, number: Int, word: Value) {
        // Any word may be a float, and a NaN that passes through memory keeps its bits.
        self.memory.store(self.offsets(number), 4, &[Float(word).observe().0], true.into());
    }

    /// The cells must lie inside the matrix, in every lane.
    pub fn get(self, cells: Cell<Int>) -> Value {
        self.memory.word(self.offsets(self.number(cells)))
    }

    pub fn set(self, cells: Cell<Int>, word: Value) {
        self.store(self.number(cells), word);
    }

    /// For each lane, the element in the cell that it asks for.
    pub fn pick(self, wanted: impl Fn(u32) -> Cell) -> Value {
        self.get(Cell { row: Int::pattern(|lane| wanted(lane).row), column: Int::pattern(|lane| wanted(lane).column) })
    }

    pub fn fill(self, components: impl IntoIterator<Item = Value>) {
        for (component, word) in components.into_iter().take(self.shape.components()).enumerate() {
            self.store(self.component_numbers(component), word);
        }
    }

    pub fn components(self) -> impl Iterator<Item = Value> {
        (0..self.shape.components())
            .map(move |component| self.memory.word(self.offsets(self.component_numbers(component))))
    }
}
