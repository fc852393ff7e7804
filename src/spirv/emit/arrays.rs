//! Variables that are too large for registers: arrays in the routine's locals, and constant tables in its data.
//!
//! An array has a *row* for each word, with the lanes side by side. It reads as zero where nothing wrote it. A large
//! one is cleared a *page* of rows at a time, when the page is first reached, so that it costs what is used of it.

use super::{Words, zero};
use crate::ir::{self, Bool, Float, Int, Param, Ptr, Value, Word, memory::Memory};

/// Up to this many rows, clearing them all costs less than testing at each access.
const MAX_CLEARED_ROWS: u32 = 256;
const PAGE_ROWS: u32 = 16;

fn row_bytes() -> u32 {
    4 * ir::lanes() as u32
}

fn locals(offset: u32) -> Memory {
    (Ptr::param(Param::Locals) + offset).mutable()
}

fn clear_rows(memory: Memory, count: u32) {
    if count > 0 {
        ir::for_range(0.into(), count.into(), &[], |row| memory.store_row(row * row_bytes(), zero()));
    }
}

#[derive(Clone, Copy)]
pub struct LocalArray {
    /// In the routine's locals.
    offset: u32,
    rows: u32,
    /// For a large array: the offset of a byte for each page, which says whether it has been cleared.
    marks: Option<u32>,
}

impl LocalArray {
    pub fn new(rows: u32) -> LocalArray {
        if rows <= MAX_CLEARED_ROWS {
            return LocalArray { offset: ir::reserve_local(rows * row_bytes()), rows, marks: None };
        }
        let rows = rows.next_multiple_of(PAGE_ROWS);
        let marks = ir::reserve_local((rows / PAGE_ROWS).next_multiple_of(row_bytes()));
        LocalArray { offset: ir::reserve_local(rows * row_bytes()), rows, marks: Some(marks) }
    }

    /// Makes it zero in all lanes.
    pub fn clear(self) {
        match self.marks {
            Some(marks) => clear_rows(locals(marks), (self.rows / PAGE_ROWS).div_ceil(row_bytes())),
            None => clear_rows(locals(self.offset), self.rows),
        }
    }

    /// Makes it zero in the lanes of `mask`.
    pub fn clear_lanes(self, mask: Bool) {
        let memory = locals(self.offset);
        let clear = |first: Int, count: u32| {
            ir::for_range(first, first + count, &[], |row| {
                memory.store_row(row * row_bytes(), (!mask).keep(memory.row::<Value>(row * row_bytes())));
            })
        };
        match self.marks {
            Some(marks) => ir::for_range(0.into(), (self.rows / PAGE_ROWS).into(), &[], |page| {
                ir::when(Int(locals(marks).load(page, 1)[0]).ne(0), || clear(page * PAGE_ROWS, PAGE_ROWS));
            }),
            None if self.rows > 0 => clear(0.into(), self.rows),
            None => {}
        }
    }

    /// Clears the pages that these rows lie in, unless that has been done. Idle lanes count too, since they are read.
    fn prepare(self, first: Int, count: u32) {
        let Some(marks) = self.marks.map(|marks| locals(marks).probing()) else { return };
        let mut pages: Vec<Int> = (0..count)
            .step_by(PAGE_ROWS as usize)
            .chain(count.checked_sub(1))
            .map(|row| (first + row) / PAGE_ROWS)
            .collect();
        pages.dedup();
        for page in pages {
            let is_new = Int(marks.load(page, 1)[0]).eq(0);
            ir::when(is_new, || {
                ir::in_turns(&[page], is_new, 0, |page, _| {
                    clear_rows((locals(self.offset).base + page[0] * (PAGE_ROWS * row_bytes())).mutable(), PAGE_ROWS);
                    marks.store(page[0], 1, &[Int::from(1).0], true.into());
                    Vec::new()
                });
            });
        }
    }

    fn lane_offsets(row: Int) -> Int {
        row * row_bytes() + Int::lane() * 4
    }

    pub fn load(self, first: Int, count: u32) -> Words {
        self.prepare(first, count);
        (0..count).map(|row| locals(self.offset).probing().word(Self::lane_offsets(first + row))).collect()
    }

    pub fn store(self, first: Int, words: &[Value], mask: Bool) {
        self.prepare(first, words.len() as u32);
        let memory = locals(self.offset).probing();
        for (row, &word) in (0u32..).zip(words) {
            let offsets = Self::lane_offsets(first + row);
            let word = Float(word).observe().0;
            if first.is_uniform() {
                memory.store(offsets, 4, &[mask.select(word, memory.word(offsets))], true.into());
            } else {
                memory.store(offsets, 4, &[word], mask);
            }
        }
    }
}

/// A constant that is indexed at run time.
#[derive(Clone, Copy)]
pub struct Table {
    /// In the routine's data.
    offset: u32,
    words: u32,
}

impl Table {
    pub fn new(words: &[u32]) -> Table {
        Table { offset: ir::add_data(words), words: words.len() as u32 }
    }

    pub fn load(self, first: Int, count: u32) -> Words {
        let memory = (Ptr::param(Param::Data) + self.offset).constants();
        // The bound must hold for the value itself, because the load may move above the code that made it.
        let first = first.umin(self.words.saturating_sub(count));
        (0..count).map(|word| memory.word((first + word) * 4)).collect()
    }
}
