//! `vkiln cache`: the driver's flat directory of compiled routines. No other file there is ever touched.

use crate::files;
use crate::os::folders;
use crate::settings::tidied;
use crate::table::{self, Form};
use anyhow::{Context, Result};
use clap::builder::TypedValueParser;
use serde_json::{Value, json};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

const MIB: u64 = 1 << 20;
/// A routine's file is named by its key, in hexadecimal.
const KEY_DIGITS: usize = 32;
/// A temporary file of this age has no writer any more.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);
/// The driver's note of the cache's size, which it makes again when it is missing.
const LEDGER: &str = "vkiln-ledger";

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Option<Action>,
    /// Directory of the cache [default: VKILN_CACHE_DIR, or vkiln/routines in the user's cache directory]
    #[arg(long, global = true, value_name = "DIR", value_parser = Form::Directory.map(PathBuf::from))]
    cache_dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the cache's place and size (the default)
    Show,
    /// Remove the oldest routines until the rest fit
    Prune {
        /// Size to fit in [default: VKILN_CACHE_SIZE, or 256]
        #[arg(long, value_name = "MIB", value_parser = tidied(clap::value_parser!(u64)))]
        size: Option<u64>,
    },
    /// Remove every routine
    Clear,
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

pub struct Cache {
    directory: PathBuf,
    /// Oldest first.
    routines: Vec<Entry>,
    temporaries: Vec<Entry>,
}

impl Cache {
    /// Lists `directory`, or else the one that the driver would use.
    pub fn open(directory: Option<PathBuf>) -> Result<Self> {
        let directory = directory.map_or_else(drivers_directory, Ok)?;
        let listing = match directory.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            listing => Some(listing.with_context(|| format!("cannot read the cache {}", directory.display()))?),
        };
        let mut cache = Self { directory, routines: Vec::new(), temporaries: Vec::new() };
        for file in listing.into_iter().flatten() {
            let file = file?;
            let name = file.file_name();
            let list = match name.as_encoded_bytes().split_at_checked(KEY_DIGITS) {
                Some((key, _)) if !key.iter().all(u8::is_ascii_hexdigit) => continue,
                Some((_, b".routine")) => &mut cache.routines,
                Some((_, rest)) if rest.ends_with(b".tmp") => &mut cache.temporaries,
                _ => continue,
            };
            // A running driver may have removed the file since it was listed.
            if let Some(metadata) = file.metadata().ok().filter(|metadata| metadata.is_file()) {
                list.push(Entry { path: file.path(), bytes: metadata.len(), modified: metadata.modified()? });
            }
        }
        cache.routines.sort_by_key(|entry| entry.modified);
        Ok(cache)
    }

    fn bytes(&self) -> u64 {
        self.routines.iter().map(|entry| entry.bytes).sum()
    }

    /// Removes the oldest routines until the rest fit in `limit` bytes, and returns how many went.
    fn prune(&mut self, limit: u64) -> Result<usize> {
        let mut bytes = self.bytes();
        let mut count = 0;
        while bytes > limit {
            bytes -= self.routines[count].bytes;
            count += 1;
        }
        let abandoned = |entry: &mut Entry| entry.modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
        for entry in self.routines.drain(..count).chain(self.temporaries.extract_if(.., abandoned)) {
            files::remove(&entry.path)?;
        }
        Ok(count)
    }

    /// Removes everything, and returns the number of routines.
    pub fn clear(&mut self) -> Result<usize> {
        let count = self.routines.len();
        for entry in self.routines.drain(..).chain(self.temporaries.drain(..)) {
            files::remove(&entry.path)?;
        }
        files::remove(&self.directory.join(LEDGER))?;
        crate::os::files::remove_directory_lock(&self.directory);
        Ok(count)
    }

    pub fn to_json(&self) -> Result<Value> {
        Ok(json!({
            "directory": self.directory.to_string_lossy(),
            "enabled": enabled(),
            "routines": self.routines.len(),
            "bytes": self.bytes(),
            "limit_bytes": limit_mib()?.saturating_mul(MIB),
        }))
    }

    pub fn summary(&self) -> Result<String> {
        let count = self.routines.len();
        let size = self.bytes() as f64 / MIB as f64;
        let limit = limit_mib()?;
        let state = if enabled() { "" } else { " (off)" };
        Ok(format!("{count} routines, {size:.1} of {limit} MiB, in {}{state}", self.directory.display()))
    }
}

/// The directory that the driver would use.
pub fn drivers_directory() -> Result<PathBuf> {
    let directory = table::CACHE_DIR.path().or_else(|| Some(folders::user_cache()?.join("routines")));
    directory.context("there is no cache directory: set HOME, XDG_CACHE_HOME or VKILN_CACHE_DIR")
}

pub fn enabled() -> bool {
    table::CACHE.switch().unwrap_or(true)
}

fn limit_mib() -> Result<u64> {
    table::CACHE_SIZE.checked().map_err(anyhow::Error::msg)?;
    Ok(table::CACHE_SIZE.value().unwrap_or(table::DEFAULT_CACHE_MEBIBYTES))
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let mut cache = Cache::open(options.cache_dir.clone())?;
    let limit = limit_mib()?;
    let removed = match options.action {
        None | Some(Action::Show) => None,
        Some(Action::Prune { size }) => Some(cache.prune(size.unwrap_or(limit).saturating_mul(MIB))?),
        Some(Action::Clear) => Some(cache.clear()?),
    };
    if options.json {
        let mut report = cache.to_json()?;
        report["removed"] = removed.unwrap_or(0).into();
        writeln!(out, "{report:#}")?;
    } else {
        if let Some(count) = removed {
            writeln!(out, "Removed {count} routines")?;
        }
        writeln!(out, "{}", cache.summary()?)?;
    }
    Ok(())
}
