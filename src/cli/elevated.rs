//! Reaching the driver from an elevated process on Windows, whose loader ignores every variable that names a driver.
//!
//! Such a loader reads only the registry, which holds for the whole machine. So unless this build is installed,
//! `vkiln run` takes a *lease*: it registers a copy, which the last command to end its lease removes again. The copy lies
//! where only an administrator can write, because every elevated program will load it meanwhile.

use crate::os::loader;
use crate::{files, library, manifest};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub const NEEDS_ADMINISTRATOR: &str = "the Vulkan loader finds drivers through the machine's part of the registry: run \
                                       this as an administrator, or start programs with `vkiln run --`";
/// Whoever adds or removes copies locks this file.
const TURN: &str = "turn.lock";
/// Each lease has a shared lock on this one, which ends with its process if that is killed.
const LEASES: &str = "leases.lock";

fn directory() -> Result<PathBuf> {
    Ok(loader::install_directory().context("the variable ProgramFiles is not set")?.join("vkiln-running"))
}

fn open(directory: &Path, name: &str) -> Result<File> {
    let path = directory.join(name);
    let file = fs::create_dir_all(directory)
        .and_then(|()| File::options().write(true).create(true).truncate(false).open(&path));
    file.with_context(|| format!("cannot write {}", path.display()))
}

/// The turn lasts until the file is dropped.
fn wait_for_turn(directory: &Path) -> Result<File> {
    let turn = open(directory, TURN)?;
    turn.lock()?;
    Ok(turn)
}

/// The registered manifests that name this build's library.
fn registrations(build: &[u8]) -> Vec<PathBuf> {
    let mut manifests = loader::search_path();
    manifests.retain(|path| manifest::library_of(path).is_ok_and(|library| files::holds(&library, build)));
    manifests
}

/// Fails where setting variables would not make the loader find the driver.
pub fn check_variables_suffice() -> Result<()> {
    ensure!(
        loader::heeds_variables() || !registrations(&library::contents()?).is_empty(),
        "this process is elevated, so the Vulkan loader ignores VK_DRIVER_FILES: run `vkiln install` first, or start \
         programs with `vkiln run --`"
    );
    Ok(())
}

pub struct Lease {
    directory: PathBuf,
    /// Closing the file ends the lock. `unlock` would do so too, but then fails under Wine.
    lock: Option<File>,
}

impl Lease {
    /// Nothing, if the loader will find this build anyway.
    pub fn take() -> Result<Option<Lease>> {
        if loader::heeds_variables() {
            return Ok(None);
        }
        let directory = directory()?;
        let build = library::contents()?;
        if registrations(&build).iter().any(|path| !path.starts_with(&directory)) {
            return Ok(None);
        }
        let _turn = wait_for_turn(&directory)?;
        remove_unless_leased(&directory)?;
        let place = directory.join(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&build)));
        let library = place.join(library::FILE_NAME);
        let manifest = place.join(manifest::FILE_NAME);
        files::publish(&library, &build)?;
        files::publish(&manifest, format!("{:#}\n", manifest::describe(&library)?).as_bytes())?;
        let lock = open(&directory, LEASES)?;
        lock.lock_shared()?;
        loader::register(&manifest).with_context(|| format!("cannot register {}", manifest.display()))?;
        Ok(Some(Lease { directory, lock: Some(lock) }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut end = || {
            let _turn = wait_for_turn(&self.directory)?;
            self.lock = None;
            remove_unless_leased(&self.directory)
        };
        if let Err(error) = end() {
            eprintln!("vkiln: the driver may still be registered, until `vkiln uninstall`: {error:#}");
        }
    }
}

/// The caller must have the turn. Says whether there was no lease.
fn remove_unless_leased(directory: &Path) -> Result<bool> {
    if open(directory, LEASES)?.try_lock().is_err() {
        return Ok(false);
    }
    for manifest in loader::search_path().iter().filter(|path| path.starts_with(directory)) {
        loader::unregister(manifest)?;
    }
    for copy in directory.read_dir()?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()) {
        // A library that some program still has loaded cannot be removed, and is left for the next time.
        _ = fs::remove_dir_all(copy);
    }
    Ok(true)
}

/// Removes what killed commands have left, and the locks.
pub fn remove_leftovers() -> Result<()> {
    if loader::heeds_variables() {
        return Ok(());
    }
    let directory = directory()?;
    if directory.exists() {
        let turn = wait_for_turn(&directory)?;
        if remove_unless_leased(&directory)? {
            drop(turn);
            _ = fs::remove_dir_all(&directory);
        }
    }
    Ok(())
}
