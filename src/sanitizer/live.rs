//! Which buffers, images, views and samplers are alive. Without the sanitizer, this stays empty.
//!
//! Descriptors get copied as plain bytes, so each carries a `Stamp` in a word that routines do not read. A sampler's
//! has no word to spare, and is known by its contents.

use crate::abi::descriptor::{BufferDescriptor, ImageDescriptor, SamplerDescriptor};
use crate::name::Name;
use crate::resource::Span;
use ash::vk::DescriptorType;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use std::mem::offset_of;
use std::ops::Range;
use std::sync::LazyLock;

/// So many destroyed objects are remembered by name.
const REMEMBERED: usize = 4096;
const SERIALS: u32 = 1 << 24;

pub static LIVE: LazyLock<RwLock<Live>> = LazyLock::new(|| {
    super::watch_frees();
    RwLock::default()
});

/// The type that a descriptor was written as, and the serial number of its object, or 0 for a null one.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub kind: DescriptorType,
    pub serial: u32,
}

impl Stamp {
    pub const IN_BUFFER: usize = offset_of!(BufferDescriptor, stride);
    pub const IN_IMAGE: usize = offset_of!(ImageDescriptor, tag);
    /// A stamp's low byte is this tag over the four bits of the type. The serial number has the other bytes.
    const TAG: u32 = 0xa0;
    const TAG_MASK: u32 = 0xf0;
    const KIND_MASK: u32 = 0x0f;

    /// Where a descriptor of this type has its stamp.
    pub fn place(kind: DescriptorType) -> Option<usize> {
        use DescriptorType as Type;
        match kind {
            Type::COMBINED_IMAGE_SAMPLER | Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT => {
                Some(Stamp::IN_IMAGE)
            }
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Some(Stamp::IN_IMAGE),
            Type::UNIFORM_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC => Some(Stamp::IN_BUFFER),
            Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC => Some(Stamp::IN_BUFFER),
            _ => None,
        }
    }

    pub fn pack(self) -> u32 {
        self.serial << 8 | Stamp::TAG | self.kind.as_raw() as u32
    }

    pub fn read(descriptor: Span, place: usize) -> Option<Stamp> {
        let word: u32 = descriptor.read(place);
        let stamp = Stamp { kind: DescriptorType::from_raw((word & Stamp::KIND_MASK) as i32), serial: word >> 8 };
        (word & Stamp::TAG_MASK == Stamp::TAG && Stamp::place(stamp.kind) == Some(place)).then_some(stamp)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Noun {
    Buffer,
    Image,
    /// Of the object with this serial number.
    View(u32),
}

struct Object {
    noun: Noun,
    name: Name,
    bytes: Range<u64>,
    is_destroyed: bool,
    has_lost_memory: bool,
}

#[derive(Default)]
pub struct Live {
    serials: FxHashMap<u64, u32>,
    objects: FxHashMap<u32, Object>,
    /// The ends of the buffers and images that have memory, by their start and serial number.
    ranges: BTreeMap<(u64, u32), u64>,
    destroyed: VecDeque<u32>,
    last_serial: u32,
    samplers: FxHashMap<u64, [u32; 8]>,
    /// How many live samplers have these contents.
    sampler_counts: FxHashMap<[u32; 8], usize>,
}

impl Live {
    /// The serial number of a handle, which gets one if it has none.
    pub fn add(&mut self, handle: u64, noun: Noun, name: &Name, span: Span) -> u32 {
        if let Some(&serial) = self.serials.get(&handle) {
            return serial;
        }
        let mut candidates = (self.last_serial + 1..SERIALS).chain(1..self.last_serial);
        let Some(serial) = candidates.find(|serial| !self.objects.contains_key(serial)) else { return 0 };
        let bytes = span.address()..span.address() + span.len() as u64;
        if !bytes.is_empty() {
            self.ranges.insert((bytes.start, serial), bytes.end);
        }
        self.objects
            .insert(serial, Object { noun, name: name.clone(), bytes, is_destroyed: false, has_lost_memory: false });
        self.serials.insert(handle, serial);
        self.last_serial = serial;
        serial
    }

    pub fn serial(&self, handle: u64) -> u32 {
        self.serials.get(&handle).copied().unwrap_or(0)
    }

    pub fn add_sampler(&mut self, handle: u64, sampler: SamplerDescriptor) {
        self.samplers.insert(handle, bytemuck::cast(sampler));
        *self.sampler_counts.entry(bytemuck::cast(sampler)).or_default() += 1;
    }

    pub fn has_sampler(&self, sampler: SamplerDescriptor) -> bool {
        self.sampler_counts.contains_key(&bytemuck::cast::<_, [u32; 8]>(sampler))
    }

    pub fn destroy(&mut self, handle: u64) {
        if let Some(contents) = self.samplers.remove(&handle)
            && let Some(count @ 2..) = self.sampler_counts.remove(&contents)
        {
            self.sampler_counts.insert(contents, count - 1);
        }
        let Some(serial) = self.serials.remove(&handle) else { return };
        if let Some(object) = self.objects.get_mut(&serial) {
            object.is_destroyed = true;
            self.ranges.remove(&(object.bytes.start, serial));
        }
        self.destroyed.push_back(serial);
        let excess = self.destroyed.len().saturating_sub(REMEMBERED);
        for oldest in self.destroyed.drain(..excess) {
            self.objects.remove(&oldest);
        }
    }

    pub fn free_memory(&mut self, span: Span) {
        let inside = (span.address(), 0)..(span.address() + span.len() as u64, 0);
        for ((_, serial), _) in self.ranges.extract_if(inside, |_, _| true) {
            self.objects.entry(serial).and_modify(|object| object.has_lost_memory = true);
        }
    }

    /// The live buffers that start at or below an address, the nearest first.
    pub fn buffers_below(&self, address: u64) -> impl Iterator<Item = (u32, Range<u64>)> {
        let all = self.ranges.range(..=(address, u32::MAX)).rev().map(|(&(start, serial), &end)| (serial, start..end));
        all.filter(|(serial, _)| self.objects[serial].noun == Noun::Buffer)
    }

    /// A live buffer that has all of these bytes.
    pub fn buffer_at(&self, address: u64, bytes: u64) -> Option<(u32, Range<u64>)> {
        let end = address.checked_add(bytes)?;
        self.buffers_below(address).find(|(_, range)| end <= range.end)
    }

    /// The destroyed buffer that last had an address.
    pub fn former_buffer_at(&self, address: u64) -> Option<u32> {
        let had_it = |object: &Object| object.noun == Noun::Buffer && object.bytes.contains(&address);
        self.destroyed.iter().rev().copied().find(|serial| self.objects.get(serial).is_some_and(had_it))
    }

    /// Names an object for a message.
    pub fn describe(&self, serial: u32) -> String {
        let Some(object) = self.objects.get(&serial) else { return "an object".into() };
        match (object.noun, object.name.get()) {
            (Noun::View(parent), _) => format!("a view of {}", self.describe(parent)),
            (Noun::Buffer, Some(name)) => format!("buffer {name:?}"),
            (Noun::Image, Some(name)) => format!("image {name:?}"),
            (Noun::Buffer, None) => "an unnamed buffer".into(),
            (Noun::Image, None) => "an unnamed image".into(),
        }
    }

    /// If an object can no longer be used: the one that is to blame, and what became of it.
    pub fn fate(&self, serial: u32) -> Option<(u32, &'static str)> {
        match self.objects.get(&serial) {
            None | Some(Object { is_destroyed: true, .. }) => Some((serial, "has been destroyed")),
            Some(Object { has_lost_memory: true, .. }) => Some((serial, "has had its memory freed")),
            Some(&Object { noun: Noun::View(parent @ 1..), .. }) => self.fate(parent),
            Some(_) => None,
        }
    }
}
