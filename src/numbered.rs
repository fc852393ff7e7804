//! Maps whose keys are numbers that were handed out in order, such as SPIR-V ids.
//!
//! A usual hash scatters neighbouring keys. Code that walks through a long shader would then miss the CPU's cache at
//! each look-up, and take longer for each instruction the longer the shader is.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

pub type NumberMap<K, V> = HashMap<K, V, BuildHasherDefault<InOrder>>;
pub type NumberSet<K> = HashSet<K, BuildHasherDefault<InOrder>>;

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
/// This many neighbouring keys stay neighbours. Longer runs are scattered, so that no two can pile up on each other.
const RUN: u64 = 64;

#[derive(Default)]
pub struct InOrder(u64);

impl Hasher for InOrder {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.write_u32(byte.into());
        }
    }

    fn write_u32(&mut self, number: u32) {
        self.0 = self.0.rotate_left(32) ^ u64::from(number);
    }

    /// An enum's variant.
    fn write_isize(&mut self, number: isize) {
        self.write_u32(number as u32);
    }

    /// The table takes its place from the low bits, and compares the high ones first.
    fn finish(&self) -> u64 {
        let start_of_run = (self.0 / RUN).wrapping_mul(GOLDEN_RATIO) >> 32;
        self.0.wrapping_mul(GOLDEN_RATIO) & !u64::from(u32::MAX) | start_of_run.wrapping_add(2 * (self.0 % RUN))
    }
}
