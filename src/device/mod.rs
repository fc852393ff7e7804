//! The device: what it advertises, and the queues, workers and caches that it owns.
#![forbid(unsafe_code)]

pub mod extensions;
mod feature_structures;
pub mod features;
pub mod image_support;
pub mod limits;
