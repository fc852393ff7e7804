//! What this process holds of the system's resources.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use linux::*;
#[cfg(windows)]
pub use windows::*;

/// Neighbouring pages that are alike.
pub struct Region {
    pub bytes: usize,
    pub is_writable: bool,
    pub is_executable: bool,
    pub is_of_file: bool,
}
