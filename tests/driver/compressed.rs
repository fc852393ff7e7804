//! Compressed images.
