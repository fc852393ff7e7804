//! `vkiln info`: what the driver says about itself, and where its files are.

use crate::cache::Cache;
use crate::connection::{self, Connection, version_text};
use crate::{library, manifest};
use anyhow::Result;
use serde_json::json;
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy)]
struct Configuration<'a> {
    cpu: &'a str,
    tier: &'a str,
    workers: u32,
}

/// Takes the CPU level, tier and worker count from a `driverInfo` such as `0.1.0 (avx2, wide tier, 2 workers)`.
fn configuration(driver_info: &str) -> Option<Configuration<'_>> {
    let mut parts = driver_info.split_once('(')?.1.split(", ");
    let cpu = parts.next()?;
    let tier = parts.next()?.strip_suffix(" tier")?;
    let (workers, _) = parts.next()?.split_once(' ')?;
    Some(Configuration { cpu, tier, workers: workers.parse().ok()? })
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let library = library::locate()?;
    let manifest = manifest::for_this_build()?;
    let device = Connection::direct(&library)?.describe()?;
    let configuration = configuration(&device.driver_info);
    let loader = connection::load_loader().ok().map(|loader| version_text(connection::loader_version(&loader)));
    // Without a home directory there is no cache, which is no reason to hide the rest.
    let cache = Cache::open(None);

    if options.json {
        let report = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "device": {
                "name": device.name,
                "api_version": version_text(device.api_version),
                "driver_name": device.driver_name,
                "driver_info": device.driver_info,
                "subgroup_size": device.subgroup_size,
            },
            "cpu": configuration.map(|it| it.cpu),
            "tier": configuration.map(|it| it.tier),
            "workers": configuration.map(|it| it.workers),
            "library": library.to_string_lossy(),
            "manifest": manifest.to_string_lossy(),
            "loader": loader,
            "cache": cache.ok().map(|cache| cache.to_json()).transpose()?,
        });
        return Ok(writeln!(out, "{report:#}")?);
    }
    let rows = [
        ("Device", device.name.clone()),
        ("Vulkan", version_text(device.api_version)),
        ("Driver", format!("{} {}", device.driver_name, device.driver_info)),
        ("Subgroup", format!("{} lanes", device.subgroup_size)),
        ("Library", library.display().to_string()),
        ("Manifest", manifest.display().to_string()),
        ("Loader", loader.unwrap_or("none".into())),
        ("Cache", cache.map_or_else(|error| Ok(format!("{error:#}")), |cache| cache.summary())?),
    ];
    for (label, value) in rows {
        writeln!(out, "{label:<9} {value}")?;
    }
    Ok(())
}
