//! Paths and variables as bytes, since they need not be UTF-8.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The way back from `OsStr::as_encoded_bytes`.
pub fn from_bytes(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).into()
}
