//! Random damage to bytes and to SPIR-V.

use crate::harness::Random;

const EDGES: [u32; 12] = [0, 1, 2, 3, 8, 64, 0xffff, 0x1_0000, 200_000, 0x7fff_ffff, 0x8000_0000, u32::MAX];

pub fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

pub fn bytes(random: &mut Random, bytes: &mut Vec<u8>) {
    let at = random.below(bytes.len());
    // Headers and lengths are near the start.
    let at = if random.below(2) == 0 { at % 128 } else { at };
    match random.below(5) {
        0 => bytes[at] ^= 1 << random.below(8),
        1 => bytes.truncate(at),
        2 => bytes.insert(at, random.word() as u8),
        3 => bytes.extend_from_within(at..),
        _ => bytes[at & !3..].iter_mut().zip(pick(random, &EDGES).to_le_bytes()).for_each(|(byte, new)| *byte = new),
    }
}

/// Most damage leaves the instructions whole, so that it gets past the parser.
pub fn module(random: &mut Random, code: &[u32]) -> Vec<u32> {
    let starts =
        std::iter::successors(Some(5), |&at| Some(at + (code[at] >> 16) as usize).filter(|&at| at < code.len()));
    let mut instructions: Vec<Vec<u32>> = starts.map(|at| code[at..][..code[at] as usize >> 16].to_vec()).collect();
    for _ in 0..pick(random, &[1, 1, 1, 2, 3]) {
        let [at, other] = [(); 2].map(|()| random.below(instructions.len()));
        let donor = instructions[other].clone();
        let opcode = instructions[at][0] & 0xffff;
        let kin: Vec<_> = instructions.iter().filter(|words| words[0] & 0xffff == opcode).cloned().collect();
        let (words, relative) = (&mut instructions[at], &kin[random.below(kin.len())]);
        let operand = (1 + random.below(words.len().max(2) - 1)).min(words.len() - 1);
        match random.below(12) {
            0 => words[operand] = random.below(code[3] as usize) as u32,
            1 => words[operand] = pick(random, &EDGES),
            2 => words[operand] ^= 1 << random.below(32),
            3 => words[operand] = words[operand].wrapping_add(random.below(9) as u32).wrapping_sub(4),
            4..=6 => words[operand] = relative[operand.min(relative.len() - 1)],
            7 => words[0] = donor[0],
            8 => words[0] = words[0].wrapping_add(random.below(9) as u32).wrapping_sub(4),
            9 if words.len() > 1 && random.below(2) == 0 => _ = words.pop(),
            9 => words.push(pick(random, &donor)),
            10 => instructions.swap(at, other),
            _ => _ = instructions.remove(at),
        }
    }
    instructions.iter_mut().for_each(|words| words[0] = words[0] & 0xffff | (words.len() as u32) << 16);
    let mut damaged = [&code[..5], &instructions.concat()].concat();
    let at = random.below(damaged.len());
    match random.below(40) {
        0 => damaged.truncate(at.max(1)),
        1 => damaged[at] = random.word(),
        2 => damaged[at % 5] = pick(random, &EDGES),
        _ => {}
    }
    damaged
}
