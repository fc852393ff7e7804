//! `vkiln install` and `uninstall`: a copy of the library, and a manifest where the loader looks.

use crate::cache::Cache;
use crate::os::variables::variable;
use crate::os::{folders, loader};
use crate::record::outcome::quote;
use crate::{elevated, files, library, manifest};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The manifest's key for the directories that installing made. Uninstalling removes those and no others.
const CREATED: &str = "vkiln_created_directories";

#[derive(clap::Args)]
pub struct Options {
    /// Use DIR/lib and DIR/share instead of the user's data directory, or on Windows of Program Files
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

struct Layout {
    data: PathBuf,
    library: PathBuf,
    manifest: PathBuf,
}

impl Layout {
    fn new(options: &Options) -> Result<Self> {
        let (libraries, data) = match options.prefix.as_ref().map(std::path::absolute).transpose()? {
            Some(prefix) => (prefix.join("lib"), prefix.join("share")),
            None => {
                let data =
                    loader::install_directory().context("there is no home directory: set HOME, or use --prefix")?;
                (data.clone(), data)
            }
        };
        let library = libraries.join("vkiln").join(library::FILE_NAME);
        Ok(Self { library, manifest: data.join(loader::MANIFEST_FOLDER).join(manifest::FILE_NAME), data })
    }

    /// The directories above the two files for which `filter` holds, each before its parent.
    fn directories(&self, filter: impl Fn(&Path) -> bool) -> Vec<&Path> {
        let above = [&self.library, &self.manifest].into_iter().flat_map(|file| file.ancestors().skip(1));
        let mut directories: Vec<_> = above.filter(|directory| filter(directory)).collect();
        directories.sort_by(|a, b| b.cmp(a));
        directories.dedup();
        directories
    }

    fn created_earlier(&self) -> Vec<PathBuf> {
        let manifest = manifest::read(&self.manifest).unwrap_or_default();
        serde_json::from_value(manifest[CREATED].clone()).unwrap_or_default()
    }
}

pub fn install(options: &Options, out: &mut impl Write) -> Result<()> {
    let layout = Layout::new(options)?;
    ensure!(loader::can_register(), "{}", elevated::NEEDS_ADMINISTRATOR);
    let earlier = layout.created_earlier();
    let created = layout.directories(|directory| !directory.exists() || earlier.iter().any(|old| old == directory));
    let mut description = manifest::describe(&layout.library)?;
    description[CREATED] = serde_json::to_value(created)?;
    files::publish(&layout.library, &library::contents()?)?;
    files::publish(&layout.manifest, format!("{description:#}\n").as_bytes())?;
    loader::register(&layout.manifest).with_context(|| format!("cannot register {}", layout.manifest.display()))?;

    writeln!(out, "Installed {}\nInstalled {}", layout.library.display(), layout.manifest.display())?;
    if !layout.manifest.ancestors().take(2).any(|path| loader::search_path().iter().any(|searched| searched == path)) {
        let data = quote(&layout.data.to_string_lossy());
        writeln!(out, "The loader does not look there yet. To make it:")?;
        writeln!(out, "  export XDG_DATA_DIRS={data}:\"${{XDG_DATA_DIRS:-/usr/local/share:/usr/share}}\"")?;
    }
    Ok(())
}

pub fn uninstall(options: &Options, out: &mut impl Write) -> Result<()> {
    let layout = Layout::new(options)?;
    let created = layout.created_earlier();
    loader::unregister(&layout.manifest).with_context(|| format!("cannot unregister {}", layout.manifest.display()))?;
    elevated::remove_leftovers()?;
    let mut removed = Vec::new();
    for file in [&layout.manifest, &layout.library] {
        if files::remove(file)? {
            removed.push(file.clone());
        }
    }
    if options.prefix.is_none() {
        removed.extend(remove_user_cache()?);
    }
    for directory in layout.directories(|directory| created.iter().any(|ours| ours == directory)) {
        // This fails, as it should, where somebody else has added a file.
        let _ = fs::remove_dir(directory);
    }

    if removed.is_empty() {
        writeln!(out, "Nothing to remove: there is no {}", layout.manifest.display())?;
    }
    for path in removed {
        writeln!(out, "Removed {}", path.display())?;
    }
    Ok(())
}

/// Removes unpacked drivers and cached routines, and returns their directory if nothing else was in it.
fn remove_user_cache() -> Result<Option<PathBuf>> {
    let Some(cache) = folders::user_cache() else { return Ok(None) };
    let drivers = cache.join("drivers");
    let routines = cache.join("routines");
    if drivers.exists() {
        fs::remove_dir_all(&drivers).with_context(|| format!("cannot remove {}", drivers.display()))?;
    }
    Cache::open(Some(routines.clone()))?.clear()?;
    let _ = fs::remove_dir(routines);
    let removed = fs::remove_dir(&cache).is_ok();
    // The user's cache directory itself goes only if vkiln was all that it held.
    if removed && variable("XDG_CACHE_HOME").is_none() {
        let _ = cache.parent().map(fs::remove_dir);
    }
    Ok(removed.then_some(cache))
}
