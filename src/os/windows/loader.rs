//! How the Vulkan loader finds drivers: by the values of one key of the registry, which only an administrator can write.

use crate::os::variables::absolute;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetSidSubAuthorityCount, GetTokenInformation, SECURITY_MAX_SID_SIZE, TOKEN_MANDATORY_LABEL,
    TOKEN_QUERY, TokenIntegrityLevel,
};
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_HIGH_RID;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

pub const DRIVER: &str = "vkiln.dll";
pub const LIBRARY: &str = "vulkan-1.dll";
pub const PACKAGES: &str = "the Vulkan Runtime or SDK from LunarG, or any GPU's driver";
pub const HOW_TO_UPGRADE: &str = "install a newer Vulkan Runtime, or put a newer vulkan-1.dll beside the program";
pub const MANIFEST_FOLDER: &str = "vkiln";

/// Each value is named by a manifest's path.
const DRIVERS: &str = r"SOFTWARE\Khronos\Vulkan\Drivers";
/// The value of a manifest that is to be read.
const ENABLED: u32 = 0;

/// Elevated processes load what is registered, so it belongs where only an administrator can write.
pub fn install_directory() -> Option<PathBuf> {
    absolute("ProgramFiles")
}

pub fn search_path() -> Vec<PathBuf> {
    let Ok(key) = LOCAL_MACHINE.open(DRIVERS) else { return Vec::new() };
    let values = key.values().into_iter().flatten();
    values.filter_map(|(name, value)| (u32::try_from(value).ok()? == ENABLED).then(|| name.into())).collect()
}

pub fn can_register() -> bool {
    LOCAL_MACHINE.create(DRIVERS).is_ok()
}

pub fn register(manifest: &Path) -> io::Result<()> {
    Ok(LOCAL_MACHINE.create(DRIVERS)?.set_u32(manifest.to_string_lossy(), ENABLED)?)
}

pub fn unregister(manifest: &Path) -> io::Result<()> {
    let name = manifest.to_string_lossy();
    if LOCAL_MACHINE.open(DRIVERS).and_then(|key| key.get_type(&name)).is_ok() {
        LOCAL_MACHINE.create(DRIVERS)?.remove_value(&name)?;
    }
    Ok(())
}

/// Not in an elevated process, which it tells by the same rule as this.
pub fn heeds_variables() -> bool {
    integrity_level().is_none_or(|level| level < SECURITY_MANDATORY_HIGH_RID as u32)
}

fn integrity_level() -> Option<u32> {
    /// The label points into the bytes after it.
    #[repr(C)]
    struct Answer(TOKEN_MANDATORY_LABEL, [u8; SECURITY_MAX_SID_SIZE as usize]);
    let mut answer = Answer(Default::default(), [0; _]);
    let mut token = null_mut();
    let mut written = 0;
    // SAFETY: the token is owned from when it is opened, the call is told the answer's size, and a label's identifier
    // ends with the level.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) == 0 {
            return None;
        }
        let token = OwnedHandle::from_raw_handle(token);
        let room = size_of::<Answer>() as u32;
        let place = (&raw mut answer).cast();
        if GetTokenInformation(token.as_raw_handle(), TokenIntegrityLevel, place, room, &mut written) == 0 {
            return None;
        }
        let identifier = answer.0.Label.Sid;
        Some(*GetSidSubAuthority(identifier, u32::from(*GetSidSubAuthorityCount(identifier)) - 1))
    }
}

/// The loader splits its variables at semicolons, with no way to escape one.
pub fn fits_in_path_list(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().contains(&b';')
}
