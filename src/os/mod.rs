//! All that differs between operating systems.

pub mod files;
pub mod mapping;
pub mod threads;
