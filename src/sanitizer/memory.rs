//! The application's allocations with their shadow memory, and the buffers and images that lie in them.
//!
//! Checks go by address, so they see through aliasing, and a descriptor, a device address and a copy all meet in one
//! place. Addresses outside these allocations, as those of sparse resources are, are not checked.

use crate::name::Name;
use crate::resource::{Image, Span, Surface};
use crate::settings::{Kind, SETTINGS};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// The bytes that one cell of shadow memory stands for.
pub const WORD: u64 = 4;

static ALLOCATIONS: RwLock<BTreeMap<u64, Arc<Allocation>>> = RwLock::new(BTreeMap::new());
/// How many allocations have been removed.
static FREES: AtomicU64 = AtomicU64::new(0);
static RESIDENTS: LazyLock<Mutex<Residents>> = LazyLock::new(Mutex::default);

pub struct Allocation {
    pub span: Span,
    pub addresses: Range<u64>,
    /// Whether something outside the device may have a say in its contents.
    pub is_external: bool,
    /// One for each word, if missing barriers are looked for. Pages of them that are never touched cost nothing.
    pub cells: Box<[AtomicU32]>,
}

pub fn addresses_of(span: Span) -> Range<u64> {
    span.address()..span.address() + span.len() as u64
}

/// The words that some bytes lie in: for each its address, and a bit for each of those bytes in it.
pub fn words_of(bytes: Range<u64>) -> impl Iterator<Item = (u64, u8)> {
    const ALL: u8 = (1 << WORD) - 1;
    (bytes.start / WORD..bytes.end.div_ceil(WORD)).map(move |number| {
        let word = number * WORD;
        let before = bytes.start.saturating_sub(word);
        let after = (word + WORD).saturating_sub(bytes.end);
        (word, ALL << before & ALL >> after)
    })
}

/// Visits the rows of a surface. Those that follow each other without a gap come as one.
pub fn for_each_row(surface: Surface, mut visit: impl FnMut(Span)) {
    surface.for_each_piece(|_, piece| {
        if let Some(all) = piece.without_gaps() {
            return visit(all);
        }
        let [width, height, slices] = piece.extent;
        for slice in 0..slices {
            for sample in 0..piece.samples {
                for y in 0..height {
                    visit(piece.row([0, y, slice], sample, width));
                }
            }
        }
    });
}

/// Nothing, if there is no memory for them.
fn zeroed_cells(count: usize) -> Option<Box<[AtomicU32]>> {
    let layout = Layout::array::<AtomicU32>(count).ok().filter(|layout| layout.size() > 0)?;
    // SAFETY: the layout has a size, and is that of the slice. Zero bytes are atomics that hold 0.
    unsafe {
        let start = std::ptr::NonNull::new(std::alloc::alloc_zeroed(layout))?;
        Some(Box::from_raw(std::ptr::slice_from_raw_parts_mut(start.as_ptr().cast(), count)))
    }
}

/// The span is all of a `DeviceMemory` that the driver owns, which tells of its end.
pub fn add(span: Span, is_external: bool) {
    super::watch_frees();
    let wanted = if SETTINGS.checks.has(Kind::MissingBarrier) { span.len().div_ceil(WORD as usize) } else { 0 };
    let cells = zeroed_cells(wanted).unwrap_or_default();
    if cells.len() < wanted {
        crate::log::fault!(
            "missing barriers are not looked for in an allocation of {} bytes: out of memory",
            span.len()
        );
    }
    let allocation = Allocation { span, addresses: addresses_of(span), is_external, cells };
    ALLOCATIONS.write().insert(span.address(), Arc::new(allocation));
}

pub fn remove(span: Span) {
    if ALLOCATIONS.write().remove(&span.address()).is_some() {
        FREES.fetch_add(1, Relaxed);
    }
}

pub fn allocation_at(address: u64) -> Option<Arc<Allocation>> {
    let allocations = ALLOCATIONS.read();
    let (_, allocation) = allocations.range(..=address).next_back()?;
    allocation.addresses.contains(&address).then(|| allocation.clone())
}

/// The bytes from a device address to the end of its allocation, if it has one.
pub fn rest_from(address: u64) -> Span {
    allocation_at(address)
        .map_or(Span::default(), |allocation| allocation.span.from(address - allocation.addresses.start))
}

pub fn clear_cells() {
    for cell in ALLOCATIONS.read().values().flat_map(|allocation| &allocation.cells) {
        if cell.load(Relaxed) != 0 {
            cell.store(0, Relaxed);
        }
    }
}

/// The allocations that one thread has lately met. A command's own cannot be freed while it runs.
#[derive(Default)]
pub struct Nearby {
    command: u64,
    /// What `FREES` was when they were last known to be live.
    frees: u64,
    allocations: Vec<Arc<Allocation>>,
}

impl Nearby {
    const MAX_ALLOCATIONS: usize = 16;

    #[inline]
    pub fn enter(&mut self, command: u64) {
        if self.command != command {
            self.command = command;
            // Draws take turns on a worker, and mostly share their allocations.
            let frees = FREES.load(Relaxed);
            if self.frees != frees {
                self.frees = frees;
                self.allocations.clear();
            }
        }
    }

    /// The latest that was found is kept first.
    #[inline]
    pub fn at(&mut self, address: u64) -> Option<&Allocation> {
        if !self.allocations.first().is_some_and(|latest| latest.addresses.contains(&address)) {
            self.bring_forward(address)?;
        }
        Some(&self.allocations[0])
    }

    fn bring_forward(&mut self, address: u64) -> Option<()> {
        let known = self.allocations.iter().position(|allocation| allocation.addresses.contains(&address));
        if known.is_none() {
            self.allocations.truncate(Nearby::MAX_ALLOCATIONS);
            self.allocations.push(allocation_at(address)?);
        }
        let place = known.unwrap_or(self.allocations.len() - 1);
        self.allocations.swap(0, place);
        Some(())
    }

    pub fn find(&mut self, command: u64, address: u64) -> Option<&Allocation> {
        self.enter(command);
        self.at(address)
    }
}

pub enum Resident {
    Buffer(Name, Span),
    Image(Arc<Image>),
}

#[derive(Default)]
struct Residents {
    /// By handle, each with the number of its binding.
    bound: FxHashMap<u64, (u64, Resident)>,
    bindings: u64,
}

pub fn bind(handle: u64, resident: Resident) {
    let residents = &mut *RESIDENTS.lock();
    residents.bindings += 1;
    residents.bound.insert(handle, (residents.bindings, resident));
}

pub fn unbind(handle: u64) {
    RESIDENTS.lock().bound.remove(&handle);
}

/// An address, in the application's terms.
pub struct Whereabouts {
    pub resource: String,
    pub part: String,
}

impl std::fmt::Display for Whereabouts {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} of {}", self.part, self.resource)
    }
}

fn named(noun: &str, name: &Name) -> String {
    name.get().map_or(format!("an unnamed {noun}"), |name| format!("{noun} {name:?}"))
}

fn find_texel(image: &Image, address: u64) -> Option<String> {
    let mut levels = (0..image.info.format.plane_count())
        .flat_map(|plane| (0..image.info.levels).map(move |level| (level, image.surface(plane, level))));
    let (level, surface) = levels.find(|(_, surface)| addresses_of(surface.span).contains(&address))?;
    let offset = address - surface.span.address();
    let [block_width, block_height] = surface.format.block.map(u64::from);
    let x = offset % surface.row_pitch / u64::from(surface.format.bytes) * block_width;
    let y = offset % surface.sample_pitch / surface.row_pitch * block_height;
    let mut text = format!("texel ({x}, {y})");
    if surface.extent[2] > 1 {
        let noun = if image.info.layers > 1 { "layer" } else { "slice" };
        text += &format!(" in {noun} {}", offset / surface.slice_pitch);
    }
    if image.info.levels > 1 {
        text += &format!(" of level {level}");
    }
    Some(text)
}

impl Resident {
    fn find(&self, address: u64) -> Option<Whereabouts> {
        match self {
            Resident::Buffer(name, span) => addresses_of(*span).contains(&address).then(|| Whereabouts {
                resource: named("buffer", name),
                part: format!("byte {}", address - span.address()),
            }),
            Resident::Image(image) => {
                find_texel(image, address).map(|part| Whereabouts { resource: named("image", &image.name), part })
            }
        }
    }
}

/// Of resources that alias, this names the one that was bound last.
pub fn whereabouts(address: u64) -> Whereabouts {
    let residents = RESIDENTS.lock();
    let found = residents.bound.values().filter_map(|(number, resident)| Some((*number, resident.find(address)?)));
    match found.max_by_key(|(number, _)| *number) {
        Some((_, whereabouts)) => whereabouts,
        None => Whereabouts { resource: "device memory".into(), part: format!("address {address:#x}") },
    }
}
