//! Paths and variables as bytes.

use std::ffi::OsString;

/// The bytes may come from a file, so they are checked. Half a surrogate pair does not survive that.
pub fn from_bytes(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}
