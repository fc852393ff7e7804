//! Allocations of device memory, and buffers.

use super::{Span, SparseRange};
use crate::name::Name;
use ash::vk;
use std::alloc::Layout;
use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

/// Routines address memory with signed 32-bit offsets.
pub const MAX_ALLOCATION: u64 = 1 << 31;
const ALIGNMENT: usize = 256;
/// From this size on, pages come straight from the system, which zeroes them when they are first touched.
const MAPPED_FROM: usize = 64 << 10;

/// Three quarters of the machine's memory or the control group's limit, whichever is less.
pub static HEAP_SIZE: LazyLock<u64> = LazyLock::new(|| {
    // SAFETY: `sysconf` only reads.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64 };
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or("");
    let root = std::path::Path::new("/sys/fs/cgroup");
    let files = std::path::Path::new(own).ancestors().map(|group| root.join(group).join("memory.max"));
    let limits = files.chain([root.join("memory/memory.limit_in_bytes")]);
    limits.filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).fold(physical, u64::min) / 4 * 3
});

static HEAP_USAGE: AtomicU64 = AtomicU64::new(0);

pub fn heap_usage() -> u64 {
    HEAP_USAGE.load(Ordering::Relaxed)
}

enum Owner {
    Heap(Layout),
    Mapping(Option<File>),
    Application,
}

pub struct DeviceMemory {
    pub span: Span,
    owner: Owner,
}

const EXHAUSTED: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;

impl DeviceMemory {
    /// Memory that starts as zeros.
    pub fn new(size: u64) -> Result<DeviceMemory, vk::Result> {
        if size as usize >= MAPPED_FROM {
            return DeviceMemory::map(size, libc::MAP_PRIVATE, None);
        }
        let layout = Layout::from_size_align(size.max(1) as usize, ALIGNMENT).map_err(|_| EXHAUSTED)?;
        // SAFETY: the size is not zero.
        DeviceMemory::own(size, Owner::Heap(layout), |_| unsafe { std::alloc::alloc_zeroed(layout) })
    }

    /// Memory that sparse resources can map a second time. The system gives it no huge pages.
    pub fn remappable(size: u64) -> Result<DeviceMemory, vk::Result> {
        DeviceMemory::map(size, libc::MAP_SHARED, None)
    }

    /// Memory that can be shared by file descriptor.
    pub fn exportable(size: u64) -> Result<DeviceMemory, vk::Result> {
        // SAFETY: the name is a C string.
        let fd = unsafe { libc::memfd_create(c"vkiln".as_ptr(), libc::MFD_CLOEXEC) };
        // SAFETY: a descriptor that is not negative is new, and ours.
        let file = (fd >= 0).then(|| unsafe { File::from_raw_fd(fd) }).ok_or(vk::Result::ERROR_TOO_MANY_OBJECTS)?;
        file.set_len(size).map_err(|_| EXHAUSTED)?;
        DeviceMemory::map(size, libc::MAP_SHARED, Some(file))
    }

    pub fn import(size: u64, fd: OwnedFd) -> Result<DeviceMemory, vk::Result> {
        let file = File::from(fd);
        if !file.metadata().is_ok_and(|metadata| metadata.len() >= size) {
            return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);
        }
        DeviceMemory::map(size, libc::MAP_SHARED, Some(file))
    }

    pub fn borrowed(span: Span) -> DeviceMemory {
        DeviceMemory { span, owner: Owner::Application }
    }

    pub fn export(&self) -> Result<OwnedFd, vk::Result> {
        let Owner::Mapping(Some(file)) = &self.owner else { return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE) };
        file.try_clone().map(OwnedFd::from).map_err(|_| vk::Result::ERROR_TOO_MANY_OBJECTS)
    }

    fn map(size: u64, sharing: i32, file: Option<File>) -> Result<DeviceMemory, vk::Result> {
        let (flags, fd) = file.as_ref().map_or((sharing | libc::MAP_ANONYMOUS, -1), |file| (sharing, file.as_raw_fd()));
        // SAFETY: a new mapping touches no existing memory, and the advice is about that mapping.
        DeviceMemory::own(size, Owner::Mapping(file), |size| unsafe {
            let start = libc::mmap(std::ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, fd, 0);
            if start == libc::MAP_FAILED {
                return std::ptr::null_mut();
            }
            // Tiles and textures are walked across rows, which costs a TLB miss each with small pages.
            #[cfg(target_os = "linux")]
            libc::madvise(start, size, libc::MADV_HUGEPAGE);
            start.cast()
        })
    }

    fn own(size: u64, owner: Owner, allocate: impl FnOnce(usize) -> *mut u8) -> Result<DeviceMemory, vk::Result> {
        let reserve = |used: u64| used.checked_add(size).filter(|&total| size <= MAX_ALLOCATION && total <= *HEAP_SIZE);
        HEAP_USAGE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).map_err(|_| EXHAUSTED)?;
        let start = allocate(size as usize);
        if start.is_null() {
            HEAP_USAGE.fetch_sub(size, Ordering::Relaxed);
            return Err(EXHAUSTED);
        }
        // SAFETY: the allocation lives until this value drops, and the application stops using it before then.
        Ok(DeviceMemory { span: unsafe { Span::new(start, size as usize) }, owner })
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // The application's own memory outlives this, and may have been imported again.
        if crate::settings::SETTINGS.check && !matches!(self.owner, Owner::Application) {
            super::live::LIVE.write().free_memory(self.span);
        }
        match self.owner {
            // SAFETY: this is the allocation made with that layout.
            Owner::Heap(layout) => unsafe { std::alloc::dealloc(self.span.pointer(), layout) },
            // SAFETY: this is the whole mapping.
            Owner::Mapping(_) => _ = unsafe { libc::munmap(self.span.pointer().cast(), self.span.len()) },
            Owner::Application => return,
        }
        HEAP_USAGE.fetch_sub(self.span.len() as u64, Ordering::Relaxed);
    }
}

pub struct Buffer {
    pub size: u64,
    pub name: Name,
    memory: OnceLock<Span>,
    pub sparse: Option<Arc<SparseRange>>,
}

impl Buffer {
    pub fn new(size: u64, is_sparse: bool) -> Result<Buffer, vk::Result> {
        if size > MAX_ALLOCATION {
            return Err(EXHAUSTED);
        }
        let sparse = is_sparse.then(|| SparseRange::new(size).map(Arc::new)).transpose()?;
        let buffer = Buffer { size, name: Name::default(), memory: OnceLock::new(), sparse };
        buffer.sparse.as_ref().inspect(|range| buffer.bind(range.span));
        Ok(buffer)
    }

    pub fn bind(&self, memory: Span) {
        _ = self.memory.set(memory.slice(0, self.size));
    }

    /// Empty until memory is bound.
    pub fn span(&self) -> Span {
        self.memory.get().copied().unwrap_or_default()
    }
}
