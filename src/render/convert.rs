//! The transfers that compute with texels: blits and resolves.

use super::pass::{Attachment, Pass, Target};
use super::{Engine, flush::Pending};
use crate::resource::descriptor::{self, ImageDescriptor, Levels, SamplerDescriptor};
use crate::resource::{ImageParams, Surface, ViewKind};
use crate::routine::blit::{BlitArguments, BlitKey};
use crate::runtime::{Routine, address_of};
use ash::vk;

/// About how many texels one worker takes at a time.
const TEXELS_PER_JOB: u32 = 1 << 15;

/// A surface, and two opposite corners of a box in it.
type Boxed = (Surface, [[i32; 3]; 2]);

impl Engine {
    /// Corners come in any order, and mirror the picture if they descend. `source_size` is in texels.
    pub fn blit(&self, (source, from): Boxed, source_size: [u32; 2], (target, to): Boxed, linear: bool) {
        let along = |corners: [[i32; 3]; 2], axis: usize| f64::from(corners[1][axis]) - f64::from(corners[0][axis]);
        let start: [u32; 3] = std::array::from_fn(|axis| to[0][axis].min(to[1][axis]).max(0) as u32);
        let part = target.part(start, std::array::from_fn(|axis| to[0][axis].abs_diff(to[1][axis])));
        if part.extent.contains(&0) || source.extent.contains(&0) || !target.format.bytes.is_power_of_two() {
            return;
        }
        part.expect_use();
        let map = |axis: usize, at: f64| {
            ((f64::from(start[axis]) + at - f64::from(to[0][axis])) * along(from, axis) / along(to, axis)
                + f64::from(from[0][axis])) as f32
        };
        let scales_depth = linear && along(from, 2).abs() != along(to, 2).abs();
        let routine = Routine::new(BlitKey {
            source: ImageParams {
                tiling: source.tiling,
                is_large: descriptor::is_large(source.bytes()),
                ..ImageParams::plain(ViewKind::Image, source.format)
            },
            target: target.format,
            linear,
            scales_depth,
        });
        let mut levels = Levels { planes: [source.span.address(); 4], ..Levels::default() };
        let size = [0, 1].map(|axis| source_size[axis].min(source.extent[axis] * source.format.block[axis]));
        levels.set(0, &source, size, 0);
        let image = ImageDescriptor { address: address_of(&levels), count: 1, ..Default::default() };
        let step = (along(from, 0) / along(to, 0)) as f32;
        part.for_each_piece(|[left, top, front], piece| {
            let [width, height, depth] = piece.extent;
            let rows_per_job = (TEXELS_PER_JOB / width).max(1);
            self.run((height * depth).div_ceil(rows_per_job) as usize, false, |scratch, job| {
                for row in (job as u32 * rows_per_job..height * depth).take(rows_per_job as usize) {
                    let (y, z) = (row % height, row / height);
                    let start =
                        [map(0, left.into()), map(1, f64::from(top + y) + 0.5), map(2, f64::from(front + z) + 0.5)];
                    let (row, sampler) = (piece.row([0, y, z], 0, width).address(), SamplerDescriptor::default());
                    let arguments = BlitArguments { image, sampler, row, width, start, step };
                    // SAFETY: the level describes the source, and the row lies inside the target.
                    unsafe { scratch.worker.run(&routine, &arguments, &mut scratch.frame) };
                }
            });
        });
    }

    /// A resolve is a pass without draws.
    pub fn resolve(&self, source: Surface, target: Surface, mode: vk::ResolveModeFlags) {
        let [width, height, layers] = source.extent;
        let colors = vec![Some(Attachment { resolve: Some((target, mode)), ..Attachment::new(source, None, false) })];
        let pass = Pass {
            area: vk::Extent2D { width, height }.into(),
            layers,
            view_mask: 0,
            colors,
            depth: None,
            stencil: None,
        };
        Pending::default().run(self, &mut Target::new(&pass), super::flush::Depth::End);
    }
}
