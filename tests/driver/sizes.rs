//! Resources larger than 32-bit offsets reach.
