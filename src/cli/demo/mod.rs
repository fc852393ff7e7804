//! `vkiln demo`: glazed pots in front of a burning kiln, in core Vulkan 1.1 with no optional feature.
//! With `--rays` the same scene is path traced, by ray queries.

mod frame;
mod mesh;
mod pipelines;
mod resources;
mod scene;
mod structure;

use crate::connection::Connection;
use crate::gpu::Gpu;
use crate::manifest;
use crate::settings::tidied;
use anyhow::{Context, Result};
use ash::vk::Extent2D;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Options {
    /// The picture to write
    #[arg(short, long, value_name = "FILE.png", default_value = "vkiln-demo.png")]
    out: PathBuf,
    /// Its size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = tidied(size))]
    size: Extent2D,
    /// Trace paths of light through the scene, instead of rasterizing it
    #[arg(long)]
    rays: bool,
    /// How many paths to trace for each pixel
    #[arg(long, value_name = "COUNT", default_value = "16", requires = "rays", value_parser = tidied(paths))]
    paths: u32,
    /// Call the driver's library directly, even if there is a Vulkan loader
    #[arg(long)]
    no_loader: bool,
    /// Render on another driver, to compare
    #[arg(long, value_name = "MANIFEST")]
    driver: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn size(text: &str) -> Result<Extent2D, &'static str> {
    // Every Vulkan device can render to 4096 by 4096.
    let side = |text: &str| text.parse().ok().filter(|side| (16..=4096).contains(side));
    let parsed = text.split_once('x').and_then(|(x, y)| Some(Extent2D { width: side(x)?, height: side(y)? }));
    parsed.ok_or("expected two numbers from 16 to 4096, such as 1920x1080")
}

fn paths(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|count| (1..=4096).contains(count)).ok_or("expected a number from 1 to 4096")
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let manifest = match &options.driver {
        Some(path) => std::path::absolute(path)?,
        None => manifest::for_this_build()?,
    };
    let start = Instant::now();
    let connection = if options.no_loader {
        Connection::direct(&manifest::library_of(&manifest)?)?
    } else {
        // SAFETY: the command has started no thread.
        unsafe { Connection::to_driver(&manifest)? }
    };
    let device = connection.describe()?.name;
    let scene = scene::Scene::new(options.size.width as f32 / options.size.height as f32);
    let gpu = if options.rays { Gpu::with_ray_queries(&connection)? } else { Gpu::new(&connection)? };
    let pixels = frame::render(&gpu, &scene, options.size, options.paths).context("cannot render the demo")?;
    drop(gpu);
    let seconds = start.elapsed().as_secs_f64();
    write_png(&options.out, options.size, &pixels)
        .with_context(|| format!("cannot write {}", options.out.display()))?;

    let (Extent2D { width, height }, triangles) = (options.size, scene.mesh.indices.len() / 3);
    if options.json {
        let report = serde_json::json!({
            "file": options.out.to_string_lossy(),
            "width": width,
            "height": height,
            "triangles": triangles,
            "paths": options.rays.then_some(options.paths),
            "device": device,
            "loader": connection.through_loader,
            "seconds": seconds,
        });
        writeln!(out, "{report:#}")?;
    } else {
        let route = if connection.through_loader { "through the loader" } else { "without a loader" };
        writeln!(out, "Rendered {width}x{height}, {triangles} triangles, on {device} {route}")?;
        writeln!(out, "Took {:.0} ms, start-up and shader compilation included", seconds * 1000.0)?;
        writeln!(out, "Wrote {}", options.out.display())?;
    }
    Ok(())
}

fn write_png(path: &Path, size: Extent2D, rgba: &[u8]) -> Result<()> {
    let rgb: Vec<u8> = rgba.chunks_exact(4).flat_map(|pixel| &pixel[..3]).copied().collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.width, size.height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb)?;
    writer.finish()?;
    Ok(std::fs::write(path, file)?)
}
