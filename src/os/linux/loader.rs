//! How the Vulkan loader finds drivers: by the manifests in certain directories.

use super::folders::base_directory;
use crate::os::variables::variable;
use std::io;
use std::path::{Path, PathBuf};

/// The file name of vkiln's own library.
pub const DRIVER: &str = "libvkiln.so";
pub const LIBRARY: &str = "libvulkan.so.1";
/// What brings the loader.
pub const PACKAGES: &str = "libvulkan1 (Debian, Ubuntu), vulkan-loader (Fedora) or vulkan-icd-loader (Arch)";
pub const HOW_TO_UPGRADE: &str = "upgrade the loader's package, or put a newer libvulkan.so.1 on LD_LIBRARY_PATH";
/// Where manifests go, below `install_directory` or a prefix's `share`.
pub const MANIFEST_FOLDER: &str = "vulkan/icd.d";

/// Where a driver is installed unless the user names a prefix.
pub fn install_directory() -> Option<PathBuf> {
    base_directory("XDG_DATA_HOME", ".local/share")
}

fn listed_directories(name: &str, default: &str) -> Vec<PathBuf> {
    std::env::split_paths(&variable(name).unwrap_or(default.into())).collect()
}

/// The manifests, and the directories of them, that the loader reads when no variable names others.
pub fn search_path() -> Vec<PathBuf> {
    let mut bases = Vec::from_iter(base_directory("XDG_CONFIG_HOME", ".config"));
    bases.extend(listed_directories("XDG_CONFIG_DIRS", "/etc/xdg"));
    bases.push("/etc".into());
    bases.extend(install_directory());
    bases.extend(listed_directories("XDG_DATA_DIRS", "/usr/local/share:/usr/share"));
    bases.iter().map(|base| base.join(MANIFEST_FOLDER)).collect()
}

/// Whether this process has the rights for `register`.
pub fn can_register() -> bool {
    true
}

/// Does what it takes, beyond the file's being there, for the loader to read a manifest. Here that is nothing.
pub fn register(_manifest: &Path) -> io::Result<()> {
    Ok(())
}

/// Undoes `register`, if that was done.
pub fn unregister(_manifest: &Path) -> io::Result<()> {
    Ok(())
}

/// Whether `VK_DRIVER_FILES` and its kin have any effect on this process and its children.
pub fn heeds_variables() -> bool {
    true
}

/// The loader splits its variables at colons, with no way to escape one.
pub fn fits_in_path_list(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().contains(&b':')
}
