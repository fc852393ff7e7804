//! Copies, compacts and serializes acceleration structures, and answers queries about them.
//!
//! A structure uses only the start of its room, so cloning and compacting are the same copy.
//!
//! Serialized data, version 1, is: Vulkan's `Preamble`; for a top-level structure a reference for each instance, in the
//! order of the build; the structure's bytes; and their XXH3-64. The application may change the references, so the
//! checksum leaves them out.

use super::build::write_empty;
use super::memory::{Addresses, built_header, part};
use crate::build_id::BUILD_UUID;
use crate::bvh::{Content, Header, Instance};
use crate::log::fault;
use crate::resource::{Span, acceleration};
use ash::vk;
use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

const FORMAT_UUID: [u8; vk::UUID_SIZE] = *b"vkiln structure1";
const REFERENCE_BYTES: u64 = size_of::<u64>() as u64;
const CHECKSUM_BYTES: u64 = size_of::<u64>() as u64;

/// The driver's UUID and the format's.
pub type Version = [[u8; vk::UUID_SIZE]; 2];

pub const VERSION: Version = [BUILD_UUID, FORMAT_UUID];

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Preamble {
    version: Version,
    serialized_bytes: u64,
    structure_bytes: u64,
    references: u64,
}

impl Preamble {
    const BYTES: u64 = size_of::<Preamble>() as u64;

    /// A structure that was never built has no bytes.
    fn of(header: Option<Header>) -> Preamble {
        let structure_bytes = header.map_or(0, |header| header.bytes() as u64);
        let top_level = header.filter(|header| header.content() == Some(Content::Instances));
        let references = top_level.map_or(0, |header| header.count.into());
        let serialized_bytes = Preamble::BYTES + references * REFERENCE_BYTES + structure_bytes + CHECKSUM_BYTES;
        Preamble { version: VERSION, serialized_bytes, structure_bytes, references }
    }

    /// The references, the structure and the checksum.
    fn parts(&self, data: Span) -> [Span; 3] {
        let mut rest = data.from(Preamble::BYTES);
        [self.references.saturating_mul(REFERENCE_BYTES), self.structure_bytes, CHECKSUM_BYTES].map(|bytes| {
            let part = rest.slice(0, bytes);
            rest = rest.from(bytes);
            part
        })
    }
}

/// The value of a query about a structure.
pub fn property(structure: Span, kind: vk::QueryType) -> u64 {
    let preamble = Preamble::of(built_header(structure));
    match kind {
        vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR => preamble.serialized_bytes,
        vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR => preamble.references,
        _ => preamble.structure_bytes,
    }
}

#[derive(Clone, Copy)]
pub enum Transfer {
    Copy { source: Span, destination: Span },
    Serialize { source: Span, data: u64, addresses: Addresses },
    Deserialize { data: u64, destination: Span, addresses: Addresses },
}

impl Transfer {
    pub fn run(self) {
        let (destination, result) = match self {
            Transfer::Serialize { source, data, addresses } => return serialize(source, data, addresses),
            Transfer::Copy { source, destination } => (destination, copy(source, destination)),
            Transfer::Deserialize { data, destination, addresses } => {
                (destination, deserialize(data, destination, addresses))
            }
        };
        if let Err(cause) = result {
            fault!("an acceleration structure is left empty: {cause}");
            write_empty(destination, Content::Triangles);
        }
        acceleration::note_change();
    }
}

fn copy(source: Span, destination: Span) -> Result<(), String> {
    let bytes = built_header(source).ok_or("the source of its copy has not been built")?.bytes();
    if bytes > destination.len() {
        return Err(format!("the copy needs {bytes} bytes, and it has {}", destination.len()));
    }
    destination.copy_from(source.slice(0, bytes as u64));
    Ok(())
}

fn checksum(structure: Span, addresses: Addresses) -> u64 {
    addresses.lend(structure, structure.len(), |bytes| xxh3_64(bytes)).unwrap_or_default()
}

/// The bytes of each instance of a structure, if it is a top-level one.
fn instances(structure: Span) -> impl Iterator<Item = Span> {
    let header = built_header(structure).filter(|header| header.content() == Some(Content::Instances));
    header.into_iter().flat_map(move |header| {
        let offsets = header.leaf_bytes().step_by(size_of::<Instance>()).take(header.count as usize);
        offsets.map(move |offset| part(structure, offset..offset + size_of::<Instance>()))
    })
}

fn reference_offset(instance: &Instance) -> usize {
    instance.facts.id as usize * REFERENCE_BYTES as usize
}

fn serialize(source: Span, data: u64, addresses: Addresses) {
    let preamble = Preamble::of(built_header(source));
    let data = addresses.span(data, preamble.serialized_bytes);
    if (data.len() as u64) < preamble.serialized_bytes {
        let needed = preamble.serialized_bytes;
        return fault!("an acceleration structure is not serialized: it needs {needed} bytes, and has {}", data.len());
    }
    let [references, structure, sum] = preamble.parts(data);
    data.write(0, preamble);
    structure.copy_from(source);
    for bytes in instances(structure) {
        let instance: Instance = bytes.read(0);
        references.write(reference_offset(&instance), instance.reference);
        bytes.write(0, Instance { structure: 0, reference: 0, ..instance });
    }
    sum.write(0, checksum(structure, addresses));
}

fn deserialize(data: u64, destination: Span, addresses: Addresses) -> Result<(), String> {
    const DAMAGED: &str = "its serialized data is damaged or cut short";
    let preamble: Preamble = addresses.span(data, Preamble::BYTES).read(0);
    if preamble.version != VERSION {
        return Err("its serialized data is not from this build of the driver".into());
    }
    if preamble.structure_bytes > destination.len() as u64 {
        let needed = preamble.structure_bytes;
        return Err(format!("its serialized data needs {needed} bytes, and it has {}", destination.len()));
    }
    // The host's memory has no known end, so the three sizes must agree before any of them is believed.
    let [references, structure, sum] = preamble.parts(addresses.span(data, preamble.serialized_bytes));
    let implied = Preamble::BYTES + references.len() as u64 + preamble.structure_bytes + CHECKSUM_BYTES;
    let is_whole = implied == preamble.serialized_bytes
        && references.len() <= structure.len()
        && preamble == Preamble::of(built_header(structure))
        && sum.read::<u64>(0) == checksum(structure, addresses);
    if !is_whole {
        return Err(DAMAGED.into());
    }
    copy(structure, destination)?;
    for bytes in instances(destination) {
        let instance: Instance = bytes.read(0);
        let reference = references.read(reference_offset(&instance));
        bytes.write(0, Instance { structure: addresses.referred_to(reference).address(), reference, ..instance });
    }
    Ok(())
}
