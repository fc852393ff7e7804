//! Mappings of memory, files of memory, and the host's limits on both.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::LazyLock;

pub const HUGE_PAGE: usize = 2 << 20;
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
const PRIVATE: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

/// Whole pages of this process.
#[derive(Clone, Copy)]
pub struct Pages {
    pub address: usize,
    pub length: usize,
}

/// Pages that start as zeros or as a file's bytes, and are unmapped when this drops.
pub struct Mapping(Pages);

fn mapped(start: *mut libc::c_void) -> io::Result<usize> {
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(start.expose_provenance()) }
}

fn succeeded(status: i32) -> io::Result<i32> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}

impl Mapping {
    fn new(length: usize, flags: i32, fd: i32, offset: u64) -> io::Result<Mapping> {
        // SAFETY: a mapping that is not fixed replaces nothing.
        let address = mapped(unsafe { libc::mmap(std::ptr::null_mut(), length, READ_WRITE, flags, fd, offset as _) })?;
        Ok(Mapping(Pages { address, length }))
    }

    /// Its pages are small, whatever the system's habit, until huge ones are asked for.
    pub fn private(length: usize) -> io::Result<Mapping> {
        // Where huge pages come only on request, the advice would be one more call for each allocation.
        static ARE_HUGE_UNASKED: LazyLock<bool> = LazyLock::new(|| {
            let modes = std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled").ok();
            modes.is_none_or(|modes| modes.contains("[always]"))
        });
        let mapping = Mapping::new(length, PRIVATE, -1, 0)?;
        if *ARE_HUGE_UNASKED {
            mapping.0.advise(libc::MADV_NOHUGEPAGE);
        }
        Ok(mapping)
    }

    /// Addresses of which few may ever be written, so the system sets no memory aside for them.
    pub fn reserved(length: usize) -> io::Result<Mapping> {
        Mapping::new(length, PRIVATE | libc::MAP_NORESERVE, -1, 0)
    }

    /// Pages that can be given a second address. The system makes no huge pages of them.
    pub fn shared(length: usize) -> io::Result<Mapping> {
        Mapping::new(length, libc::MAP_SHARED | libc::MAP_ANONYMOUS, -1, 0)
    }

    /// The mapping needs no descriptor to stay open.
    pub fn of_file(file: &File, offset: u64, length: usize) -> io::Result<Mapping> {
        Mapping::new(length, libc::MAP_SHARED, file.as_raw_fd(), offset)
    }

    pub fn pages(&self) -> Pages {
        self.0
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: these are the mapping's own pages.
        unsafe { libc::munmap(self.0.start(), self.0.length) };
    }
}

impl Pages {
    fn start(self) -> *mut libc::c_void {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// For advice that changes no byte. A system that does not take it loses only speed.
    fn advise(self, advice: i32) {
        // SAFETY: such advice changes no byte.
        unsafe { libc::madvise(self.start(), self.length, advice) };
    }

    /// Where nothing has been touched yet, the first touch takes a huge page.
    pub fn prefer_huge(self) {
        self.advise(libc::MADV_HUGEPAGE);
    }

    /// Gives the pages their memory with one call, which is faster than a fault for each.
    pub fn populate(self) {
        self.advise(libc::MADV_POPULATE_WRITE);
    }

    /// Moves what is there into huge pages. Other threads may go on using it.
    pub fn make_huge(self) {
        const MADV_COLLAPSE: i32 = 25;
        self.prefer_huge();
        self.advise(MADV_COLLAPSE);
    }

    /// How many bytes of the first huge page's worth lie in pages that have been touched.
    pub fn touched_bytes(self) -> usize {
        const SMALLEST_PAGE: usize = 4096;
        let mut states = [0u8; HUGE_PAGE / SMALLEST_PAGE];
        // SAFETY: it writes one byte for each page, and there is room for them all.
        unsafe { libc::mincore(self.start(), self.length.min(HUGE_PAGE), states.as_mut_ptr()) };
        states.iter().filter(|&&state| state & 1 != 0).count() * page_size()
    }

    /// Gives the memory back to the system, so that the pages read as zeros.
    ///
    /// # Safety
    /// The pages must be the caller's, and `is_shared` must say what they are.
    pub unsafe fn discard(self, is_shared: bool) -> io::Result<()> {
        let advice = if is_shared { libc::MADV_REMOVE } else { libc::MADV_DONTNEED };
        // SAFETY: the caller owns the pages.
        succeeded(unsafe { libc::madvise(self.start(), self.length, advice) }).map(drop)
    }

    /// Puts reserved pages of zeros in the place of whatever is there.
    ///
    /// # Safety
    /// The addresses must be the caller's.
    pub unsafe fn replace_with_zeros(self) -> io::Result<()> {
        let flags = PRIVATE | libc::MAP_NORESERVE | libc::MAP_FIXED;
        // SAFETY: the caller owns what is replaced.
        mapped(unsafe { libc::mmap(self.start(), self.length, READ_WRITE, flags, -1, 0) }).map(drop)
    }

    /// Makes these addresses a second way to the shared pages at `source`.
    ///
    /// # Safety
    /// The addresses must be the caller's, and one mapping must have as many pages at `source`.
    pub unsafe fn replace_with_alias(self, source: usize) -> io::Result<()> {
        let (source, flags) =
            (std::ptr::with_exposed_provenance_mut(source), libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: the caller owns what is replaced. With an old size of zero the source stays as it is.
        mapped(unsafe { libc::mremap(source, 0, self.length, flags, self.start()) }).map(drop)
    }
}

fn page_size() -> usize {
    // SAFETY: `sysconf` only reads.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// A file of zeros that lives in memory.
pub fn memory_file(length: u64) -> io::Result<File> {
    // Trying it would end the process with a signal.
    if length > largest_file() {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    // SAFETY: the name is a C string, and a descriptor that is not negative is new, and ours.
    let file = unsafe { File::from_raw_fd(succeeded(libc::memfd_create(c"vkiln".as_ptr(), libc::MFD_CLOEXEC))?) };
    file.set_len(length).map(|()| file)
}

fn lock_request(kind: i32, offset: u64, length: u64) -> libc::flock {
    libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start: offset as _, l_len: length as _, l_pid: 0 }
}

/// Opens a file anew, with a position of its own and a claim on some of its bytes. The claim lasts until every copy of
/// the new descriptor is closed and every mapping made through them is gone, in all processes.
pub fn reopen_with_claim(file: &File, offset: u64, length: u64) -> io::Result<File> {
    let reopened = File::options().read(true).write(true).open(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
    let request = lock_request(libc::F_RDLCK, offset, length);
    // SAFETY: it reads one valid request.
    succeeded(unsafe { libc::fcntl(reopened.as_raw_fd(), libc::F_OFD_SETLK, &request) }).map(|_| reopened)
}

pub fn is_claimed(file: &File, offset: u64, length: u64) -> bool {
    let mut request = lock_request(libc::F_WRLCK, offset, length);
    // SAFETY: it reads and writes one valid request.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_GETLK, &mut request) };
    status < 0 || i32::from(request.l_type) != libc::F_UNLCK
}

/// The machine's memory or the control group's limit, whichever is less.
pub fn usable_memory() -> u64 {
    // SAFETY: `sysconf` only reads.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * page_size() as u64;
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or("");
    let root = std::path::Path::new("/sys/fs/cgroup");
    let files = std::path::Path::new(own).ancestors().map(|group| root.join(group).join("memory.max"));
    let limits = files.chain([root.join("memory/memory.limit_in_bytes")]);
    limits.filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).fold(physical, u64::min)
}

/// How many mappings the kernel allows a process.
pub static MAX_MAPPINGS: LazyLock<usize> = LazyLock::new(|| {
    const USUAL: usize = 65530;
    let text = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap_or_default();
    text.trim().parse().unwrap_or(USUAL)
});

/// `u64::MAX` if there is none.
fn limit(resource: u32) -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it writes only `limit`.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit.rlim_cur
}

pub fn largest_file() -> u64 {
    limit(libc::RLIMIT_FSIZE)
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
}

fn is_out_of_mappings() -> bool {
    /// The kernel refuses a call that might need up to this many more.
    const MARGIN: usize = 16;
    let count = File::open("/proc/self/maps").map_or(0, |maps| BufReader::new(maps).split(b'\n').count());
    count + MARGIN >= *MAX_MAPPINGS
}

/// Says why one of this module's calls failed, naming the host's limit if one is the cause.
pub fn cause(error: &io::Error) -> String {
    let [addresses, data, files] = [libc::RLIMIT_AS, libc::RLIMIT_DATA, libc::RLIMIT_NOFILE].map(limit);
    match error.raw_os_error() {
        Some(libc::EMFILE) => format!("the process may have only {files} open files (RLIMIT_NOFILE, ulimit -n)"),
        Some(libc::ENFILE) => "the system has too many open files (fs.file-max)".into(),
        Some(libc::EFBIG) => format!("a file may have only {} bytes (RLIMIT_FSIZE, ulimit -f)", largest_file()),
        Some(libc::EAGAIN) => "the process locks its memory, and may lock no more (RLIMIT_MEMLOCK, ulimit -l)".into(),
        Some(libc::ENOMEM) if is_out_of_mappings() => {
            format!("the process may have only {} mappings (vm.max_map_count)", *MAX_MAPPINGS)
        }
        Some(libc::ENOMEM) if addresses <= data && addresses != u64::MAX => {
            format!("the process may have only {addresses} bytes of addresses (RLIMIT_AS, ulimit -v)")
        }
        Some(libc::ENOMEM) if data != u64::MAX => {
            format!("the process may have only {data} bytes of data (RLIMIT_DATA, ulimit -d)")
        }
        Some(libc::ENOMEM) => "the system will promise no more memory (vm.overcommit_memory)".into(),
        _ => error.to_string(),
    }
}
