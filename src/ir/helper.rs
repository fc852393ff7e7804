//! The rare operations that routines leave to the driver.
//!
//! A routine calls one function for all of them, with a *code* that says which, and `Rows` of arguments. Each variant
//! below lists its rows.

pub use super::rows::{MAX_ROWS, Rows};

use super::double_operation::Double;
use strum::{EnumDiscriminants, VariantArray};

/// The rows of `Helper::Atomic`.
pub mod atomic_rows {
    pub const MASK: usize = 0;
    /// Two rows.
    pub const BASE: usize = 1;
    pub const OFFSET: usize = 3;
    /// One or two rows, and then as many for a comparator.
    pub const VALUE: usize = 4;
}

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

/// The rows of `Helper::RayQuery`.
pub mod ray_query_rows {
    pub const MASK: usize = 0;
    /// Two rows. With the offset, it gives the address of each lane's query.
    pub const BASE: usize = 1;
    pub const OFFSET: usize = 3;
    pub const OPERANDS: usize = 4;
}

/// What an instruction does to a ray query.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
pub enum RayStep {
    /// Takes the words of a ray.
    Initialize,
    /// Gives whether the query has stopped at a candidate.
    Proceed,
    Confirm,
    /// Takes the distance of the hit.
    Generate,
    Terminate,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, EnumDiscriminants)]
#[strum_discriminants(name(Kind), derive(VariantArray), vis(pub(self)))]
pub enum Helper {
    /// Takes `atomic_rows`, and gives the old value. `wide` values have two words. `owned` memory is seen by this
    /// worker alone.
    Atomic { operation: Atomic, wide: bool, owned: bool },
    /// Takes `atomic_rows`, and adds a word at some later time.
    Tally,
    /// Orders this worker's memory accesses for all the others.
    Fence,
    /// An image instruction, through the shared routine for its descriptors.
    Image { instruction: u32 },
    /// `[base low, base high, offset]` gives whether the address lies in a sparse block without memory.
    Absence,
    /// Gives a 64-bit count of nanoseconds.
    Clock,
    /// Tells the driver of a `spirv::event::Event`.
    Event { event: u32 },
    /// An event that only asks a question, whose answer holds for as long as the routine runs. It may be asked early.
    Query { event: u32 },
    /// Texels of compressed blocks, as `BlockCache::fetch` describes. `format` is a number in the table of formats.
    Texels { format: u16, taps: u16 },
    /// Takes `ray_query_rows`.
    RayQuery(RayStep),
    /// Arithmetic on 64-bit floats.
    Double(Double),
    /// `[dividend low, high, divisor low, high]` gives the unsigned quotient and remainder.
    Divide64,
}

fn divide_longs(rows: &mut Rows, lane: usize) {
    let dividend = rows.get64(0, lane);
    let divisor = rows.get64(2, lane).max(1);
    rows.set64(0, lane, dividend / divisor);
    rows.set64(2, lane, dividend % divisor);
}

fn join_halves(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

impl Helper {
    /// Whether its results follow from its arguments alone, and `evaluate` finds them.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Helper::Double(_) | Helper::Divide64)
    }

    /// Whether a call must stay where it is, even if nothing uses its results.
    pub fn has_effect(self) -> bool {
        !self.is_arithmetic() && !matches!(self, Helper::Query { .. })
    }

    /// Runs an arithmetic helper.
    pub fn evaluate(self, rows: &mut Rows) {
        for lane in 0..rows.lanes {
            match self {
                Helper::Double(operation) => operation.evaluate(rows, lane),
                Helper::Divide64 => divide_longs(rows, lane),
                _ => unreachable!("{self:?} is not arithmetic"),
            }
        }
    }

    /// The number that stands for this helper in machine code: its kind in the high word, and its fields in the low
    /// one. It holds for this build only.
    pub fn encode(self) -> u64 {
        let fields = match self {
            Helper::Atomic { operation, wide, owned } => {
                u32::from_le_bytes([operation as u8, wide.into(), owned.into(), 0])
            }
            Helper::Image { instruction } => instruction,
            Helper::Event { event } | Helper::Query { event } => event,
            Helper::Texels { format, taps } => join_halves(format, taps),
            Helper::RayQuery(step) => step as u32,
            Helper::Double(operation) => operation as u32,
            Helper::Tally | Helper::Fence | Helper::Absence | Helper::Clock | Helper::Divide64 => 0,
        };
        (Kind::from(self) as u64) << 32 | u64::from(fields)
    }

    pub fn decode(code: u64) -> Helper {
        let fields = code as u32;
        match Kind::VARIANTS[(code >> 32) as usize] {
            Kind::Atomic => {
                let [operation, wide, owned, _] = fields.to_le_bytes();
                Helper::Atomic {
                    operation: Atomic::VARIANTS[usize::from(operation)],
                    wide: wide != 0,
                    owned: owned != 0,
                }
            }
            Kind::Image => Helper::Image { instruction: fields },
            Kind::Event => Helper::Event { event: fields },
            Kind::Query => Helper::Query { event: fields },
            Kind::Texels => Helper::Texels { format: fields as u16, taps: (fields >> 16) as u16 },
            Kind::RayQuery => Helper::RayQuery(RayStep::VARIANTS[fields as usize]),
            Kind::Double => Helper::Double(Double::VARIANTS[fields as usize]),
            Kind::Tally => Helper::Tally,
            Kind::Fence => Helper::Fence,
            Kind::Absence => Helper::Absence,
            Kind::Clock => Helper::Clock,
            Kind::Divide64 => Helper::Divide64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_keeps_every_field_of_its_helper() {
        let atomic = Helper::Atomic { operation: Atomic::FMax, wide: true, owned: false };
        let texels = Helper::Texels { format: 300, taps: 8 };
        for helper in [atomic, texels, Helper::Image { instruction: !0 }, Helper::Query { event: 7 }, Helper::Clock] {
            assert_eq!(Helper::decode(helper.encode()), helper);
        }
    }
}
