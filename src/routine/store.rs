//! Machine code at rest: the format of a stored routine, and the contents of a pipeline cache.
//!
//! A record is a checksum of the rest, the format version, the key, three sizes, the text and the data, all little-endian.
//! A key covers the build, the code generator and the CPU level, so a foreign record is never asked for.

use crate::jit::Code;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_128;

const FORMAT_VERSION: u32 = 1;
const HEADER_BYTES: usize = 48;

pub fn encode(key: u128, code: &Code) -> Vec<u8> {
    let mut record = vec![0; 16];
    record.extend(FORMAT_VERSION.to_le_bytes());
    record.extend(key.to_le_bytes());
    record.extend(
        [code.frame_bytes, code.text.len() as u32, 4 * code.data.len() as u32].map(u32::to_le_bytes).as_flattened(),
    );
    record.extend(&code.text);
    record.extend(code.data.iter().flat_map(|word| word.to_le_bytes()));
    let checksum = xxh3_128(&record[16..]);
    record[..16].copy_from_slice(&checksum.to_le_bytes());
    record
}

/// The first record of `bytes` and what follows it, unless it is cut short, altered or of another version.
pub fn decode(bytes: &[u8]) -> Option<(u128, Code, &[u8])> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let long = |at: usize| Some(u128::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let (text_bytes, data_bytes) = (word(40)? as usize, word(44)? as usize);
    let (record, rest) = bytes.split_at_checked(HEADER_BYTES + text_bytes + data_bytes)?;
    (word(16)? == FORMAT_VERSION && long(0)? == xxh3_128(&record[16..])).then_some(())?;
    let (text, data) = record[HEADER_BYTES..].split_at(text_bytes);
    let data = data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    Some((long(20)?, Code { text: text.to_vec(), data, frame_bytes: word(36)? }, rest))
}

/// The routines of one pipeline cache.
#[derive(Default)]
pub struct RoutineStore(Mutex<BTreeMap<u128, Arc<Code>>>);

impl RoutineStore {
    /// Takes the records up to the first that is damaged.
    pub fn load(mut bytes: &[u8]) -> RoutineStore {
        let mut routines = BTreeMap::new();
        while let Some((key, code, rest)) = decode(bytes) {
            routines.insert(key, Arc::new(code));
            bytes = rest;
        }
        RoutineStore(Mutex::new(routines))
    }

    /// Each routine's record. Any of them, one after another, can be loaded.
    pub fn records(&self) -> Vec<Vec<u8>> {
        self.0.lock().iter().map(|(&key, code)| encode(key, code)).collect()
    }

    pub fn merge(&self, other: &RoutineStore) {
        let routines = other.0.lock().clone();
        self.0.lock().extend(routines);
    }

    pub(super) fn get(&self, key: u128) -> Option<Arc<Code>> {
        self.0.lock().get(&key).cloned()
    }

    pub(super) fn add(&self, key: u128, code: impl FnOnce() -> Code) {
        self.0.lock().entry(key).or_insert_with(|| Arc::new(code()));
    }
}
