//! Blits: copies that scale, mirror and convert, by sampling the source along each row of the target.

use crate::abi::address_of;
use crate::abi::descriptor::{ImageDescriptor, Levels, SamplerDescriptor};
use crate::abi::image::BlitArguments;
use crate::resource::descriptor;
use crate::resource::{ImageParams, Surface, ViewKind};
use crate::routine::blit::BlitKey;
use crate::runtime::{Caller, Engine, Routine};
use crate::schedule::Order;

/// About how many texels one worker takes at a time.
const TEXELS_PER_JOB: u32 = 1 << 15;

/// Two opposite corners of a box. They come in any order, and mirror the picture if they descend.
type Corners = [[i32; 3]; 2];

/// From places in the target to places in the source.
struct Mapping {
    from: Corners,
    to: Corners,
}

/// Negative where the corners descend.
fn length(corners: Corners, axis: usize) -> f64 {
    f64::from(corners[1][axis]) - f64::from(corners[0][axis])
}

impl Mapping {
    fn source_of(&self, axis: usize, in_target: f64) -> f32 {
        let along = in_target - f64::from(self.to[0][axis]);
        (along * length(self.from, axis) / length(self.to, axis) + f64::from(self.from[0][axis])) as f32
    }
}

/// `source_size` is in texels.
pub fn run(
    engine: &Engine,
    (source, from): (Surface, Corners),
    source_size: [u32; 2],
    (target, to): (Surface, Corners),
    linear: bool,
) {
    let first: [u32; 3] = std::array::from_fn(|axis| to[0][axis].min(to[1][axis]).max(0) as u32);
    let part = target.part(first, std::array::from_fn(|axis| to[0][axis].abs_diff(to[1][axis])));
    if part.extent.contains(&0) || source.extent.contains(&0) || !target.format.fits_tiles() {
        return;
    }
    part.expect_use();
    let routine = Routine::new(BlitKey {
        source: ImageParams {
            tiling: source.tiling,
            is_large: descriptor::is_large(source.bytes()),
            ..ImageParams::plain(ViewKind::Image, source.format)
        },
        target: target.format,
        linear,
        scales_depth: linear && length(from, 2).abs() != length(to, 2).abs(),
    });
    let mut levels = Levels { planes: [source.span.address(); 4], ..Levels::default() };
    let size = [0, 1].map(|axis| source_size[axis].min(source.extent[axis] * source.format.block[axis]));
    levels.set(0, &source, size, 0);
    let image = ImageDescriptor { address: address_of(&levels), count: 1, ..Default::default() };
    let step = (length(from, 0) / length(to, 0)) as f32;
    let mapping = Mapping { from, to };
    part.for_each_piece(|corner, piece| {
        if piece.span.is_hole() {
            return;
        }
        let [left, top, front] = std::array::from_fn(|axis| f64::from(first[axis] + corner[axis]));
        let [width, height, depth] = piece.extent;
        let rows_per_job = (TEXELS_PER_JOB / width).max(1);
        engine.run((height * depth).div_ceil(rows_per_job) as usize, Order::Any, |caller: &mut Caller, job| {
            for number in (job as u32 * rows_per_job..height * depth).take(rows_per_job as usize) {
                let y = number % height;
                let z = number / height;
                let start = [
                    mapping.source_of(0, left),
                    mapping.source_of(1, top + f64::from(y) + 0.5),
                    mapping.source_of(2, front + f64::from(z) + 0.5),
                ];
                let row = piece.row([0, y, z], 0, width).address();
                let arguments = BlitArguments { image, sampler: SamplerDescriptor::default(), row, width, start, step };
                // SAFETY: the level describes the source, and the row lies inside the target.
                unsafe { caller.worker.run(&routine, &arguments, &mut caller.frame) };
            }
        });
    });
}
