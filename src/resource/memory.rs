//! Allocations of device memory.

use super::access::Alias;
use super::addresses::Listing;
use super::arena::{Backing, Piece};
use super::sparse::Backer;
use super::storage::Storage;
use super::{BorrowedSpan, SPARSE_BLOCK, Span, SparseRange, huge_pages};
use crate::log::fault;
use crate::os::handles::OsHandle;
use crate::os::limits::{self, GROUP_MEMORY_LIMIT};
use crate::os::mapping::Mapping;
use crate::os::shared_memory::{MAX_OWN_FILES, MemoryFile};
use ash::vk;
use std::alloc::Layout;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// Of a descriptor set or a descriptor buffer, which routines address with signed 32-bit offsets.
pub const MAX_DESCRIPTOR_BYTES: u64 = 1 << 31;
const ALIGNMENT: usize = 256;
/// From this size on, pages come from the system, which zeroes them when they are first touched.
const MAPPED_FROM: u64 = SPARSE_BLOCK;
const EXHAUSTED: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
const INVALID_HANDLE: vk::Result = vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;

pub static HEAP_SIZE: LazyLock<u64> = LazyLock::new(|| limits::usable_memory() / 4 * 3);
static HEAP_USAGE: AtomicU64 = AtomicU64::new(0);
static OWN_FILES: AtomicUsize = AtomicUsize::new(0);

pub fn heap_usage() -> u64 {
    HEAP_USAGE.load(Relaxed)
}

/// Of an allocation, a buffer or an image: the heap, but no less than the 2 GiB that Vulkan requires for images.
pub fn max_resource_size() -> u64 {
    HEAP_SIZE.max(1 << 31)
}

/// The addresses of a new resource if it is sparse. Such a one may be larger than the heap.
pub(super) fn reserve_resource(noun: &str, size: u64, is_sparse: bool) -> Result<Option<Arc<SparseRange>>, vk::Result> {
    let limit = if is_sparse { super::SPARSE_ADDRESS_SPACE.max(max_resource_size()) } else { max_resource_size() };
    if size > limit {
        fault!("cannot create {noun} of {size} bytes: the most is {limit}");
        return Err(EXHAUSTED);
    }
    let range = is_sparse.then(|| SparseRange::new(size).map(Arc::new)).transpose();
    range.map_err(|error| refusal(&format!("create {noun} of {size} sparse bytes"), &error))
}

/// Reports what the system would not do.
fn refusal(action: &str, error: &io::Error) -> vk::Result {
    fault!("cannot {action}: {}", limits::cause(error));
    if limits::is_out_of_descriptors(error) { vk::Result::ERROR_TOO_MANY_OBJECTS } else { EXHAUSTED }
}

enum Owner {
    Heap(Layout),
    Pages(Arc<Backer>),
}

pub struct DeviceMemory {
    /// What `owner` keeps alive. It leaves only as a borrow.
    span: Span,
    owner: Owner,
    /// What is exported, if the allocation has a file of its own.
    file: Option<MemoryFile>,
    was_mapped: AtomicBool,
    listing: Option<Listing>,
    /// Present if it is imported.
    alias: Option<Alias>,
}

impl DeviceMemory {
    /// Zeros for the driver's own use. Small ones come and go often, which the allocator does without the system.
    pub fn new(size: u64) -> Result<DeviceMemory, vk::Result> {
        if size < 2 * MAPPED_FROM { DeviceMemory::on_heap(size) } else { DeviceMemory::private(size) }
    }

    /// Memory that can have huge pages.
    pub fn private(size: u64) -> Result<DeviceMemory, vk::Result> {
        DeviceMemory::with_backing(size, Backing::Private)
    }

    /// Memory that sparse resources can map a second time as it is.
    pub fn remappable(size: u64) -> Result<DeviceMemory, vk::Result> {
        DeviceMemory::with_backing(size, Backing::Shared)
    }

    /// Memory that is the whole of a file, as a window system needs it.
    pub fn exportable(size: u64) -> Result<DeviceMemory, vk::Result> {
        DeviceMemory::counted(size, || {
            let file = MemoryFile::new(size)?;
            let mapping = Mapping::of_file(&file, 0, size as usize)?;
            Ok(DeviceMemory::of(Storage::File(mapping), size, Some(file)))
        })
    }

    /// Memory that can be exported to `import`. However many there are, they hold few file descriptors.
    pub fn opaque(size: u64) -> Result<DeviceMemory, vk::Result> {
        if OWN_FILES.load(Relaxed) < MAX_OWN_FILES {
            return DeviceMemory::exportable(size);
        }
        DeviceMemory::with_backing(size, Backing::File)
    }

    /// Only memory that will be exported again keeps the handle.
    pub fn import(size: u64, handle: OsHandle, is_exportable: bool) -> Result<DeviceMemory, vk::Result> {
        let (file, offset) = MemoryFile::import(handle, size).ok_or(INVALID_HANDLE)?;
        DeviceMemory::counted(size, || {
            let mapping = Mapping::of_file(&file, offset, size as usize)?;
            Ok(DeviceMemory::of(Storage::File(mapping), size, is_exportable.then_some(file)).imported())
        })
    }

    pub fn of_application(span: Span) -> DeviceMemory {
        DeviceMemory::of(Storage::Application(span), span.len() as u64, None).imported()
    }

    fn imported(mut self) -> DeviceMemory {
        self.alias = Some(Alias::new());
        self
    }

    pub fn bytes(&self) -> BorrowedSpan<'_> {
        self.span.borrowed()
    }

    pub fn export(&self) -> Result<OsHandle, vk::Result> {
        let exported = match (&self.file, self.backer().map(|backer| &backer.storage)) {
            (Some(file), _) => file.share(),
            (None, Some(Storage::Piece(piece))) => piece.export(),
            _ => return Err(INVALID_HANDLE),
        };
        exported.map_err(|error| {
            fault!("cannot export memory: {}", limits::cause(&error));
            vk::Result::ERROR_TOO_MANY_OBJECTS
        })
    }

    /// Lets commands find the memory by an address in it.
    pub fn listed(mut self) -> DeviceMemory {
        self.listing = Some(Listing::new(self.bytes()));
        self
    }

    /// What sparse resources bind. An allocation of less than a block has none.
    pub fn backer(&self) -> Option<&Arc<Backer>> {
        match &self.owner {
            Owner::Pages(backer) => Some(backer),
            Owner::Heap(_) => None,
        }
    }

    /// Says that the host or a resource that is not sparse will use the bytes, and tells whether all are in place.
    pub fn expose(&self) -> bool {
        self.backer().is_none_or(|backer| backer.expose())
    }

    /// Readies the memory for the host, and tells whether all its bytes are in place.
    pub fn map(&self) -> bool {
        if !self.was_mapped.swap(true, Relaxed) {
            huge_pages::host_maps(self.span);
        }
        self.expose()
    }

    fn of(storage: Storage, size: u64, file: Option<MemoryFile>) -> DeviceMemory {
        OWN_FILES.fetch_add(file.is_some().into(), Relaxed);
        DeviceMemory {
            // SAFETY: the storage's pages do not move, and it lives as long as the field.
            span: unsafe { storage.bytes().slice(0, size).detach() },
            owner: Owner::Pages(Arc::new(Backer::new(storage))),
            file,
            was_mapped: false.into(),
            listing: None,
            alias: None,
        }
    }

    fn with_backing(size: u64, backing: Backing) -> Result<DeviceMemory, vk::Result> {
        if size < MAPPED_FROM && backing != Backing::File {
            return DeviceMemory::on_heap(size);
        }
        DeviceMemory::counted(size, || {
            Ok(DeviceMemory::of(Storage::Piece(Piece::new(backing, size as usize)?), size, None))
        })
    }

    fn on_heap(size: u64) -> Result<DeviceMemory, vk::Result> {
        DeviceMemory::counted(size, || {
            let layout = Layout::from_size_align(size.max(1) as usize, ALIGNMENT).expect("the size is small");
            // SAFETY: the size is not zero.
            let start = unsafe { std::alloc::alloc_zeroed(layout) };
            if start.is_null() {
                return Err(io::Error::last_os_error());
            }
            // SAFETY: the allocation lives until this value drops, and the field does no longer.
            let span = unsafe { Span::new(start, size as usize) };
            Ok(DeviceMemory {
                span,
                owner: Owner::Heap(layout),
                file: None,
                was_mapped: false.into(),
                listing: None,
                alias: None,
            })
        })
    }

    /// Allocates if the heap has room.
    fn counted(size: u64, allocate: impl FnOnce() -> io::Result<DeviceMemory>) -> Result<DeviceMemory, vk::Result> {
        let heap = *HEAP_SIZE;
        let reserve = |used: u64| used.checked_add(size).filter(|&total| total <= heap);
        if let Err(used) = HEAP_USAGE.fetch_update(Relaxed, Relaxed, reserve) {
            fault!(
                "cannot allocate {size} bytes: {used} of the heap's {heap} are in use, and the heap is three quarters \
                 of the machine's memory or of {GROUP_MEMORY_LIMIT}"
            );
            return Err(EXHAUSTED);
        }
        allocate().map_err(|error| {
            HEAP_USAGE.fetch_sub(size, Relaxed);
            refusal(&format!("allocate {size} bytes"), &error)
        })
    }
}

static WILL_FREE: std::sync::OnceLock<fn(Span)> = std::sync::OnceLock::new();

/// Has a function called before each allocation is freed. The first one stays for the life of the process.
pub fn watch_frees(will_free: fn(Span)) {
    _ = WILL_FREE.set(will_free);
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // The application's own memory outlives this, and may have been imported again.
        if self.backer().is_some_and(|backer| matches!(backer.storage, Storage::Application(_))) {
            return;
        }
        if let Some(will_free) = WILL_FREE.get() {
            will_free(self.span);
        }
        huge_pages::will_free(self.span);
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: this is the allocation made with that layout.
            unsafe { std::alloc::dealloc(self.span.pointer(), layout) };
        }
        if self.file.is_some() {
            OWN_FILES.fetch_sub(1, Relaxed);
        }
        HEAP_USAGE.fetch_sub(self.span.len() as u64, Relaxed);
    }
}
