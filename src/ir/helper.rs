//! The rare operations that routines leave to the driver.
//!
//! A call passes rows of one word per lane: the arguments on the way in, overwritten by the results on the way out.

use super::double::Double;
use super::{Binary, fused_multiply_add};
use strum::VariantArray;

/// More than any helper has arguments or results.
pub const MAX_ROWS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
pub enum Atomic {
    Load,
    Exchange,
    CompareExchange,
    Add,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    FAdd,
    FMin,
    FMax,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Helper {
    /// `[mask, base low, base high, offset, value.., comparator..]` gives the old value. `wide` values have two
    /// words. `owned` memory is seen by this worker alone.
    Atomic {
        operation: Atomic,
        wide: bool,
        owned: bool,
    },
    /// Orders this worker's memory accesses for all the others.
    Fence,
    /// An image instruction, through the shared routine for its descriptors.
    Image {
        instruction: u32,
    },
    /// `[base low, base high, offset]` gives whether the address lies in a sparse block without memory.
    Absence,
    /// Gives a 64-bit count of nanoseconds.
    Clock,
    /// Tells the driver of a `spirv::event::Event`.
    Event {
        event: u32,
    },
    /// An event that only asks a question, whose answer holds for as long as the routine runs. It may be asked early.
    Query {
        event: u32,
    },
    /// Texels of compressed blocks, as `BlockCache::fetch` describes. `format` is a number in the table of formats.
    Texels {
        format: u16,
        taps: u16,
    },
    Double(Double),
    /// `[dividend low, high, divisor low, high]` gives the unsigned quotient and remainder.
    Divide64,
    /// For a code generator or CPU that lacks an operation.
    Divide,
    Fma,
}

/// The rows of a call.
pub struct Rows<'a> {
    pub words: &'a mut [u32],
    pub lanes: usize,
}

impl Rows<'_> {
    pub fn get(&self, row: usize, lane: usize) -> u32 {
        self.words[row * self.lanes + lane]
    }

    pub fn set(&mut self, row: usize, lane: usize, word: u32) {
        self.words[row * self.lanes + lane] = word;
    }

    pub fn get64(&self, row: usize, lane: usize) -> u64 {
        u64::from(self.get(row, lane)) | u64::from(self.get(row + 1, lane)) << 32
    }

    pub fn set64(&mut self, row: usize, lane: usize, bits: u64) {
        self.set(row, lane, bits as u32);
        self.set(row + 1, lane, (bits >> 32) as u32);
    }
}

fn divide_longs(rows: &mut Rows) {
    let mut all = rows.words.chunks_exact_mut(rows.lanes);
    let mut pairs = || all.next().into_iter().flatten().zip(all.next().expect("a call has rows for its arguments"));
    let join = |(low, high): &(&mut u32, &mut u32)| u64::from(**low) | u64::from(**high) << 32;
    let split = |(low, high): (&mut u32, &mut u32), bits: u64| (*low, *high) = (bits as u32, (bits >> 32) as u32);
    for (first, second) in pairs().zip(pairs()) {
        let dividend = join(&first);
        let divisor = join(&second).max(1);
        split(first, dividend / divisor);
        split(second, dividend % divisor);
    }
}

impl Helper {
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Helper::Atomic { .. }
                | Helper::Fence
                | Helper::Image { .. }
                | Helper::Absence
                | Helper::Clock
                | Helper::Event { .. }
                | Helper::Texels { .. }
        )
    }

    /// Whether its results follow from its arguments alone.
    pub fn is_arithmetic(self) -> bool {
        !self.has_effect() && !matches!(self, Helper::Query { .. })
    }

    /// Runs an arithmetic helper.
    pub fn evaluate(self, rows: &mut Rows) {
        if self == Helper::Divide64 {
            return divide_longs(rows);
        }
        for lane in 0..rows.lanes {
            let word = |row| rows.get(row, lane);
            match self {
                Helper::Double(operation) => operation.evaluate(rows, lane),
                Helper::Divide => rows.set(0, lane, Binary::Div.evaluate(word(0), word(1))),
                Helper::Fma => rows.set(0, lane, fused_multiply_add(word(0), word(1), word(2))),
                _ => unreachable!("{self:?} is not arithmetic"),
            }
        }
    }

    /// The number that stands for this helper in machine code. It holds for this build only.
    pub fn encode(self) -> u64 {
        let (kind, detail) = match self {
            Helper::Atomic { operation, wide, owned } => {
                (0, (operation as u32) << 2 | u32::from(wide) << 1 | u32::from(owned))
            }
            Helper::Fence => (1, 0),
            Helper::Image { instruction } => (2, instruction),
            Helper::Clock => (3, 0),
            Helper::Double(operation) => (4, operation as u32),
            Helper::Divide64 => (5, 0),
            Helper::Divide => (6, 0),
            Helper::Fma => (8, 0),
            Helper::Absence => (9, 0),
            Helper::Texels { format, taps } => (20, u32::from(taps) << 16 | u32::from(format)),
            Helper::Event { event } => (32, event),
            Helper::Query { event } => (33, event),
        };
        kind << 32 | u64::from(detail)
    }

    pub fn decode(code: u64) -> Helper {
        let detail = code as u32 as usize;
        match code >> 32 {
            0 => Helper::Atomic {
                operation: Atomic::VARIANTS[detail >> 2],
                wide: detail & 2 != 0,
                owned: detail & 1 != 0,
            },
            1 => Helper::Fence,
            2 => Helper::Image { instruction: code as u32 },
            3 => Helper::Clock,
            4 => Helper::Double(Double::VARIANTS[detail]),
            5 => Helper::Divide64,
            6 => Helper::Divide,
            9 => Helper::Absence,
            20 => Helper::Texels { format: code as u16, taps: (code >> 16) as u16 },
            32 => Helper::Event { event: code as u32 },
            33 => Helper::Query { event: code as u32 },
            _ => Helper::Fma,
        }
    }
}
