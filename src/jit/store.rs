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
const CHECKSUM_BYTES: usize = size_of::<u128>();

/// What follows the checksum. Every supported CPU is little-endian.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    version: u32,
    key: [u8; 16],
    frame_bytes: u32,
    text_bytes: u32,
    data_bytes: u32,
}

pub fn encode(key: u128, code: &Code) -> Vec<u8> {
    let data: &[u8] = bytemuck::cast_slice(&code.data);
    let header = Header {
        version: FORMAT_VERSION,
        key: key.to_le_bytes(),
        frame_bytes: code.frame_bytes,
        text_bytes: code.text.len() as u32,
        data_bytes: data.len() as u32,
    };
    let mut record = [&[0; CHECKSUM_BYTES], bytemuck::bytes_of(&header), &code.text, data].concat();
    let checksum = xxh3_128(&record[CHECKSUM_BYTES..]);
    record[..CHECKSUM_BYTES].copy_from_slice(&checksum.to_le_bytes());
    record
}

/// The key and code of the first record of `bytes`, and what follows it. Nothing, if the record is cut short, altered or
/// of another version.
pub fn decode(bytes: &[u8]) -> Option<(u128, Code, &[u8])> {
    let (checksum, checked) = bytes.split_first_chunk::<CHECKSUM_BYTES>()?;
    let (header, rest) = checked.split_at_checked(size_of::<Header>())?;
    let header: Header = bytemuck::pod_read_unaligned(header);
    let (text, rest) = rest.split_at_checked(header.text_bytes as usize)?;
    let (data, rest) = rest.split_at_checked(header.data_bytes as usize)?;
    let checked = &checked[..checked.len() - rest.len()];
    if header.version != FORMAT_VERSION || u128::from_le_bytes(*checksum) != xxh3_128(checked) {
        return None;
    }
    let data = data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let code = Code { text: text.to_vec(), data, frame_bytes: header.frame_bytes };
    Some((u128::from_le_bytes(header.key), code, rest))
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

    pub fn get(&self, key: u128) -> Option<Arc<Code>> {
        self.0.lock().get(&key).cloned()
    }

    pub fn add(&self, key: u128, code: impl FnOnce() -> Code) {
        self.0.lock().entry(key).or_insert_with(|| Arc::new(code()));
    }
}
