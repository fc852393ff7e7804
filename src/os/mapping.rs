//! Mappings of memory.
