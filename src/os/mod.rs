//! All that differs between operating systems and between families of CPUs, the code generators aside.
//!
//! Each system has a folder with the same modules and names, and the rest of the driver sees those of the one that it is
//! built for. No other folder calls the system or names one of its types. This folder imports nothing from the others,
//! and the command compiles it too.

pub mod convention;
pub mod cpu;
pub mod eight;
mod ending;
#[cfg(target_os = "linux")]
mod linux;
mod pages;
pub mod prologue;
pub mod sixteen;
pub mod stores;
pub mod variables;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(windows)]
pub use windows::*;
