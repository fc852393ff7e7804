//! Environment variables.

use std::ffi::OsString;
use std::path::PathBuf;

/// An environment variable, where empty means unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// One that names a directory, unless its path is relative.
pub(super) fn absolute(name: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
