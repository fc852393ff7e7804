//! Decodes a two-dimensional ASTC block in the LDR profile. What is illegal or HDR gives the error colour.

const ERROR_COLOR: [u16; 4] = [u16::MAX, 0, u16::MAX, u16::MAX];
/// A block has at most 64 weights. The last texels also read the row and the column after them, with no share.
const WEIGHTS_WITH_MARGIN: usize = 128;

/// An integer sequence's range: each value is some low bits, and above them a digit in base 1, 3 or 5.
#[derive(Clone, Copy)]
struct Range {
    base: u32,
    bits: u32,
}

fn field(bits: u128, first: u32, count: u32) -> u32 {
    (bits >> first) as u32 & ((1 << count) - 1)
}

fn trits(packed: u32) -> [u32; 5] {
    let get = |word: u32, first, count| field(word.into(), first, count);
    let (c, t3, t4) = match (get(packed, 2, 3), get(packed, 5, 2)) {
        (7, _) => (get(packed, 5, 3) << 2 | packed & 3, 2, 2),
        (_, 3) => (packed & 31, packed >> 7, 2),
        (_, t3) => (packed & 31, t3, packed >> 7),
    };
    let unless_upper = |pair: u32| if pair == 3 { 2 } else { pair };
    match (c & 3, get(c, 2, 2)) {
        (3, pair) => [unless_upper(pair), c >> 4, 2, t3, t4],
        (t0, 3) => [t0, 2, 2, t3, t4],
        (t0, t1) => [t0, t1, c >> 4, t3, t4],
    }
}

fn quints(packed: u32) -> [u32; 5] {
    let get = |first, count| field(packed.into(), first, count);
    let (c, q2) = match (get(1, 2), get(5, 2)) {
        (3, 0) => return [4, 4, if packed & 1 == 1 { 4 } else { get(3, 2) }, 0, 0],
        (3, high) => (get(3, 2) << 3 | (!high & 3) << 1 | packed & 1, 4),
        (_, high) => (packed & 31, high),
    };
    if c & 7 == 5 { [c >> 3, 4, q2, 0, 0] } else { [c & 7, c >> 3, q2, 0, 0] }
}

/// Repeats a field of `from` bits until it has `to`.
fn replicate(value: u32, from: u32, to: u32) -> u32 {
    let copies = to.div_ceil(from);
    (0..copies).fold(0, |all, _| all << from | value) >> (copies * from - to)
}

impl Range {
    /// In the order 2, 3, 4, 5, 6, 8, 10, 12 and so on to 256 values.
    fn numbered(number: u32) -> Range {
        match (number, number % 3) {
            (0, _) => Range { base: 1, bits: 1 },
            (_, 0) => Range { base: 5, bits: number / 3 - 1 },
            (_, 1) => Range { base: 3, bits: number / 3 },
            _ => Range { base: 1, bits: number / 3 + 2 },
        }
    }

    /// How many bits of the packed digits follow each value of a group.
    fn digit_bits(self) -> &'static [u32] {
        if self.base == 3 {
            &[2, 2, 1, 2, 1]
        } else if self.base == 5 {
            &[3, 2, 2]
        } else {
            &[0]
        }
    }

    fn length(self, count: u32) -> u32 {
        count * self.bits + self.digit_bits().iter().cycle().take(count as usize).sum::<u32>()
    }

    /// Reads values from the low end of `stream`, and spreads them over `width` bits.
    fn read(self, stream: u128, width: u32, values: &mut [u32]) {
        let mut stream = stream & ((1 << self.length(values.len() as u32)) - 1);
        for group in values.chunks_mut(self.digit_bits().len()) {
            let (mut packed, mut filled) = (0, 0);
            for (value, &count) in group.iter_mut().zip(self.digit_bits()) {
                (*value, packed) = (field(stream, 0, self.bits), packed | field(stream, self.bits, count) << filled);
                (stream, filled) = (stream >> (self.bits + count), filled + count);
            }
            let digits = if self.base == 3 { trits(packed) } else { quints(packed) };
            group.iter_mut().zip(digits).for_each(|(value, digit)| *value = self.unquantize(*value, digit, width));
        }
    }

    fn unquantize(self, low: u32, digit: u32, width: u32) -> u32 {
        let x = low >> 1;
        let (scale, pattern) = match (width, self.base, self.bits) {
            (_, 1, bits) => return replicate(low, bits, width),
            (_, 3, 0) => return [0, 32, 63][digit as usize],
            (_, _, 0) => return [0, 16, 32, 47, 63][digit as usize],
            (6, 3, bits) => [(50, 0), (23, x * 0x45), (11, x << 5 | x)][bits as usize - 1],
            (6, _, bits) => [(28, 0), (13, x * 0x42)][bits as usize - 1],
            (_, 3, bits) => [
                (204, 0),
                (93, x * 0x116),
                (44, x << 7 | x << 2 | x),
                (22, x << 6 | x),
                (11, x << 5 | x >> 2),
                (5, x << 4 | x >> 4),
            ][bits as usize - 1],
            (_, _, bits) => {
                [(113, 0), (54, x * 0x10c), (26, x << 7 | x << 1 | x >> 1), (13, x << 6 | x >> 1), (6, x << 5 | x >> 3)]
                    [bits as usize - 1]
            }
        };
        let mirror = (low & 1) * ((2 << width) - 1);
        mirror & 1 << (width - 1) | ((digit * scale + pattern) ^ mirror) >> 2
    }
}

/// The weight grid's size, its range, and the number of planes.
fn block_mode(block: u128) -> Option<([u32; 2], Range, u32)> {
    let get = |first, count| field(block, first, count);
    let (a, b, low) = (get(5, 2), get(7, 2), get(0, 2));
    let size = match (low, get(2, 2), b, a) {
        (0, 0, ..) => return None,
        (0, _, 0, _) => [12, a + 2],
        (0, _, 1, _) => [a + 2, 12],
        (0, _, 2, _) => [a + 6, get(9, 2) + 6],
        (0, ..) => *[[6, 10], [10, 6]].get(a as usize)?,
        (_, 0, ..) => [b + 4, a + 2],
        (_, 1, ..) => [b + 8, a + 2],
        (_, 2, ..) => [a + 2, b + 8],
        (_, _, 0 | 1, _) => [a + 2, b + 6],
        _ => [b, a + 2],
    };
    let (precise, dual) = if low == 0 && b == 2 { (0, 0) } else { (get(9, 1), get(10, 1)) };
    Some((size, Range::numbered((if low == 0 { get(2, 2) } else { low } << 1 | get(4, 1)) - 2 + 6 * precise), 1 + dual))
}

fn endpoints(mode: u32, values: &[u32]) -> Option<[[i32; 4]; 2]> {
    // An absent alpha is opaque.
    let v: [i32; 8] = std::array::from_fn(|at| values.get(at).map_or(255, |&value| value as i32));
    let with_offset = |at: usize| (v[at] >> 1 | v[at + 1] & 0x80, (v[at + 1] << 25) >> 26);
    let contract = |[r, g, b, a]: [i32; 4]| [(r + b) >> 1, (g + b) >> 1, b, a];
    let ordered = |first: [i32; 4], second: [i32; 4]| {
        if second[..3].iter().sum::<i32>() >= first[..3].iter().sum() {
            [first, second]
        } else {
            [contract(second), contract(first)]
        }
    };
    let gray = |light: i32, alpha: i32| [light, light, light, alpha];
    let scaled =
        |low, high| [[(v[0] * v[3]) >> 8, (v[1] * v[3]) >> 8, (v[2] * v[3]) >> 8, low], [v[0], v[1], v[2], high]];
    let pair = match mode {
        0 | 4 => [gray(v[0], v[2]), gray(v[1], v[3])],
        1 => [0, v[1] & 0x3f].map(|offset| gray((v[0] >> 2 | v[1] & 0xc0) + offset, 255)),
        5 => [0, 1].map(|times| {
            gray(with_offset(0).0 + times * with_offset(0).1, with_offset(2).0 + times * with_offset(2).1)
        }),
        6 | 10 => scaled(v[4], v[5]),
        8 | 12 => ordered([v[0], v[2], v[4], v[6]], [v[1], v[3], v[5], v[7]]),
        9 | 13 => {
            let parts = [0, 2, 4, 6].map(|at| if at < values.len() { with_offset(at) } else { (255, 0) });
            ordered(parts.map(|(base, _)| base), parts.map(|(base, offset)| base + offset))
        }
        _ => return None,
    };
    Some(pair.map(|color| color.map(|component| component.clamp(0, 255))))
}

/// Tells which of `count` partitions each texel is in.
fn partitions(seed: u32, count: u32) -> impl Fn([u32; 2]) -> usize {
    let seed = seed + 1024 * (count - 1);
    let mut hash = (seed ^ seed >> 15).wrapping_mul(0xeede_0891);
    hash ^= hash >> 5;
    hash = hash.wrapping_add(hash << 16);
    hash ^= hash >> 7;
    hash ^= hash >> 3;
    hash ^= hash << 6;
    hash ^= hash >> 17;
    let shifts = [if seed & 2 != 0 { 4 } else { 5 }, if count == 3 { 6 } else { 5 }];
    let slope = |number: u32| (hash >> (4 * number) & 15).pow(2) >> shifts[(!seed ^ number) as usize & 1];
    let planes = [0, 1, 2, 3].map(|part| [slope(2 * part), slope(2 * part + 1), hash >> (14 - 4 * part)]);
    move |[x, y]| {
        let score = |[along_x, along_y, start]: [u32; 3]| (along_x * x + along_y * y + start) & 63;
        (0..count as usize).rev().max_by_key(|&part| score(planes[part])).unwrap_or(0)
    }
}

fn constant_color(block: u128) -> Option<[u16; 4]> {
    let [low_s, high_s, low_t, high_t] = [12, 25, 38, 51].map(|first| field(block, first, 13));
    let has_extent = low_s < high_s && low_t < high_t || low_s & high_s & low_t & high_t == 0x1fff;
    (has_extent && field(block, 9, 3) == 0b110).then(|| [64, 80, 96, 112].map(|first| (block >> first) as u16))
}

fn try_decode(block: u128, footprint: [u32; 2], is_srgb: bool, texels: &mut [[u16; 4]]) -> Option<()> {
    if field(block, 0, 9) == 0x1fc {
        return constant_color(block).map(|color| texels.fill(color));
    }
    let ((grid, weight_range, planes), parts) = (block_mode(block)?, field(block, 11, 2) + 1);
    let count = grid[0] * grid[1] * planes;
    let fits = count <= 64
        && (24..=96).contains(&weight_range.length(count))
        && grid[0] <= footprint[0]
        && grid[1] <= footprint[1];
    (fits && (planes == 1 || parts < 4)).then_some(())?;

    let (mut end, class) = (128 - weight_range.length(count), field(block, 23, 2));
    let mut modes = [field(block, if parts == 1 { 13 } else { 25 }, 4); 4];
    if parts > 1 && class != 0 {
        end -= 3 * parts - 4;
        let bits = u128::from(modes[0] | field(block, end, 3 * parts - 4) << 4);
        modes = [0, 1, 2, 3].map(|part| (class - 1 + field(bits, part, 1)) << 2 | field(bits, parts + 2 * part, 2));
    }
    end -= 2 * (planes - 1);
    let (modes, start, second_plane) =
        (&modes[..parts as usize], if parts == 1 { 17 } else { 29 }, field(block, end, 2) as usize);
    let value_count = Some(modes.iter().map(|mode| 2 * (mode / 4 + 1)).sum()).filter(|&count| count <= 18)?;
    let color_range = (4..=20).rev().map(Range::numbered).find(|range| start + range.length(value_count) <= end)?;
    let (mut values, mut weights) = ([0; 18], [0; WEIGHTS_WITH_MARGIN]);
    color_range.read(block >> start, 8, &mut values[..value_count as usize]);
    weight_range.read(block.reverse_bits(), 6, &mut weights[..count as usize]);
    let (mut rest, mut ends) = (&values[..], [None; 4]);
    for (ends, &mode) in ends.iter_mut().zip(modes) {
        *ends = endpoints(mode, rest.split_off(..2 * (mode as usize / 4 + 1))?);
    }

    weights[..count as usize].iter_mut().for_each(|weight| *weight += u32::from(*weight > 32));
    let widen = |end: i32| (end << 8 | if is_srgb { 0x80 } else { end }) as u32;
    let ends = ends.map(|pair| pair.map(|pair| pair.map(|color| color.map(widen))));
    let partition = partitions(field(block, 13, 10), parts);
    let spread = if footprint[0] * footprint[1] < 31 { 2 } else { 1 };
    let steps = [0, 1].map(|axis| (1024 + footprint[axis] / 2) / (footprint[axis] - 1) * (grid[axis] - 1));
    for (y, row) in (0..).zip(texels.chunks_mut(footprint[0] as usize)) {
        for (x, texel) in (0..).zip(row) {
            // In sixteenths of the weight grid.
            let (s, t) = ((steps[0] * x + 32) >> 6, (steps[1] * y + 32) >> 6);
            let (first, both) = ((t >> 4) * grid[0] + (s >> 4), ((s & 15) * (t & 15) + 8) >> 4);
            let weight = |plane: u32| {
                let stored = |step: u32| weights[((first + step) * planes + plane) as usize % WEIGHTS_WITH_MARGIN];
                let upper = stored(0) * (16 + both - (s & 15) - (t & 15)) + stored(1) * ((s & 15) - both);
                (upper + stored(grid[0]) * ((t & 15) - both) + stored(grid[0] + 1) * both + 8) >> 4
            };
            let mut shares = [weight(0); 4];
            if planes == 2 {
                shares[second_plane] = weight(1);
            }
            let mix = |[low, high]: &[[u32; 4]; 2]| {
                std::array::from_fn(|at| ((low[at] * (64 - shares[at]) + high[at] * shares[at] + 32) >> 6) as u16)
            };
            let part = if parts == 1 { 0 } else { partition([x * spread, y * spread]) };
            *texel = ends[part].as_ref().map_or(ERROR_COLOR, mix);
        }
    }
    Some(())
}

/// Fills the footprint's texels, row by row.
pub fn decode(block: [u8; 16], footprint: [u32; 2], is_srgb: bool, texels: &mut [[u16; 4]]) {
    let texels = &mut texels[..(footprint[0] * footprint[1]) as usize];
    if try_decode(u128::from_le_bytes(block), footprint, is_srgb, texels).is_none() {
        texels.fill(ERROR_COLOR);
    }
}
