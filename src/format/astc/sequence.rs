//! Integer sequence encoding, in which both endpoints and weights are stored.
//!
//! Each value is some low bits, and above them perhaps a *digit* in base 3 (a trit) or base 5 (a quint). The digits of
//! five or three values are packed together, and the packed bits are spread between the values' low bits.

use super::field;

/// How wide values are once they are unquantized.
pub const ENDPOINT_BITS: u32 = 8;
pub const WEIGHT_BITS: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Digit {
    None,
    Trit,
    Quint,
}

/// How many different values a sequence can hold.
#[derive(Clone, Copy)]
pub struct Range {
    digit: Digit,
    low_bits: u32,
}

impl Range {
    /// In the order 2, 3, 4, 5, 6, 8, 10, 12 and so on to 256 values.
    pub fn numbered(number: u32) -> Range {
        match number % 3 {
            0 if number == 0 => Range { digit: Digit::None, low_bits: 1 },
            0 => Range { digit: Digit::Quint, low_bits: number / 3 - 1 },
            1 => Range { digit: Digit::Trit, low_bits: number / 3 },
            _ => Range { digit: Digit::None, low_bits: number / 3 + 2 },
        }
    }

    /// Endpoints take the largest range in which they fit, of those from 6 to 256 values.
    pub fn finest_for_endpoints(count: u32, bits: u32) -> Option<Range> {
        (4..=20).rev().map(Range::numbered).find(|range| range.bits_for(count) <= bits)
    }

    /// How many bits of the packed digits follow each value of a group.
    fn digit_bits(self) -> &'static [u32] {
        match self.digit {
            Digit::None => &[0],
            Digit::Trit => &[2, 2, 1, 2, 1],
            Digit::Quint => &[3, 2, 2],
        }
    }

    /// The length of a sequence of `count` values.
    pub fn bits_for(self, count: u32) -> u32 {
        count * self.low_bits + self.digit_bits().iter().cycle().take(count as usize).sum::<u32>()
    }

    /// Reads values from the low end of `stream`, and spreads them over `width` bits.
    pub fn read(self, stream: u128, width: u32, values: &mut [u32]) {
        let mut stream = stream & ((1 << self.bits_for(values.len() as u32)) - 1);
        for group in values.chunks_mut(self.digit_bits().len()) {
            let mut packed = 0;
            let mut packed_bits = 0;
            for (value, &digit_bits) in group.iter_mut().zip(self.digit_bits()) {
                *value = field(stream, 0, self.low_bits);
                packed |= field(stream, self.low_bits, digit_bits) << packed_bits;
                packed_bits += digit_bits;
                stream >>= self.low_bits + digit_bits;
            }
            let digits = if self.digit == Digit::Trit { unpack_trits(packed) } else { unpack_quints(packed) };
            for (value, digit) in group.iter_mut().zip(digits) {
                *value = self.unquantize(*value, digit, width);
            }
        }
    }

    fn unquantize(self, low: u32, digit: u32, width: u32) -> u32 {
        match (self.digit, self.low_bits) {
            (Digit::None, bits) => replicate(low, bits, width),
            // Only weights have ranges this small.
            (Digit::Trit, 0) => [0, 32, 63][digit as usize],
            (Digit::Quint, 0) => [0, 16, 32, 47, 63][digit as usize],
            _ => {
                // The lowest bit says whether the value is mirrored into the upper half of the range.
                let mirror = if low & 1 == 1 { (2 << width) - 1 } else { 0 };
                let (scale, pattern) = self.scale_and_pattern(low >> 1, width);
                let top_bit = mirror & 1 << (width - 1);
                top_bit | ((digit * scale + pattern) ^ mirror) >> 2
            }
        }
    }

    /// The specification's columns C and B: what the digit is multiplied by, and where copies of the bits `x` go.
    fn scale_and_pattern(self, x: u32, width: u32) -> (u32, u32) {
        match (width, self.digit, self.low_bits) {
            (WEIGHT_BITS, Digit::Trit, 1) => (50, 0),
            (WEIGHT_BITS, Digit::Trit, 2) => (23, x * 0b100_0101),
            (WEIGHT_BITS, Digit::Trit, _) => (11, x << 5 | x),
            (WEIGHT_BITS, _, 1) => (28, 0),
            (WEIGHT_BITS, _, _) => (13, x * 0b100_0010),
            (_, Digit::Trit, 1) => (204, 0),
            (_, Digit::Trit, 2) => (93, x * 0b1_0001_0110),
            (_, Digit::Trit, 3) => (44, x << 7 | x << 2 | x),
            (_, Digit::Trit, 4) => (22, x << 6 | x),
            (_, Digit::Trit, 5) => (11, x << 5 | x >> 2),
            (_, Digit::Trit, _) => (5, x << 4 | x >> 4),
            (_, _, 1) => (113, 0),
            (_, _, 2) => (54, x * 0b1_0000_1100),
            (_, _, 3) => (26, x << 7 | x << 1 | x >> 1),
            (_, _, 4) => (13, x << 6 | x >> 1),
            _ => (6, x << 5 | x >> 3),
        }
    }
}

/// Five trits from eight bits. A pair of bits holds one trit, and its spare value 3 says that some others are 2.
fn unpack_trits(packed: u32) -> [u32; 5] {
    let (first_three, fourth, fifth) = match (field(packed, 2, 3), field(packed, 5, 2)) {
        (0b111, _) => (field(packed, 5, 3) << 2 | field(packed, 0, 2), 2, 2),
        (_, 3) => (field(packed, 0, 5), packed >> 7, 2),
        (_, fourth) => (field(packed, 0, 5), fourth, packed >> 7),
    };
    let last_bit = first_three >> 4;
    let [first, second, third] = match (field(first_three, 0, 2), field(first_three, 2, 2)) {
        (3, first) => [first.min(2), last_bit, 2],
        (first, 3) => [first, 2, 2],
        (first, second) => [first, second, last_bit],
    };
    [first, second, third, fourth, fifth]
}

/// Three quints from seven bits, and two zeros.
fn unpack_quints(packed: u32) -> [u32; 5] {
    let (first_two, third) = match (field(packed, 1, 2), field(packed, 5, 2)) {
        (3, 0) => {
            let third = if packed & 1 == 1 { 4 } else { field(packed, 3, 2) };
            return [4, 4, third, 0, 0];
        }
        (3, high) => (field(packed, 3, 2) << 3 | (!high & 3) << 1 | packed & 1, 4),
        (_, third) => (field(packed, 0, 5), third),
    };
    match field(first_two, 0, 3) {
        0b101 => [first_two >> 3, 4, third, 0, 0],
        first => [first, first_two >> 3, third, 0, 0],
    }
}

/// Repeats a field of `from` bits until it has `to`.
fn replicate(value: u32, from: u32, to: u32) -> u32 {
    let copies = to.div_ceil(from);
    (0..copies).fold(0, |all, _| all << from | value) >> (copies * from - to)
}
