//! The quick way for many filled triangles: the sieve drops those that draw nothing, and finishes the small ones.

use super::Setup;
use crate::abi::sieve::{SieveArguments, Sifted};
use crate::abi::{LANES, address_of};
use crate::render::geometry::primitives::PrimitiveBatch;
use crate::render::plane::{pair, set_bits};
use crate::routine::sieve::SieveKey;
use crate::runtime::{Caller, Routine};
use ash::vk::{CullModeFlags, FrontFace, PolygonMode};

/// Fewer triangles would not pay for compiling the sieve.
const MIN_TRIANGLES: usize = 2 * LANES;
/// How many routine's lanes are sifted by one call.
const TURNS: usize = 8;

/// The sieve, and what it needs to run.
pub struct Sieve<'a> {
    pub routine: &'a Routine<SieveKey>,
    pub caller: &'a mut Caller,
}

impl Setup<'_> {
    /// How many triangles from the batch's start on go through the sieve.
    pub(super) fn count_to_sift(&self, batch: &PrimitiveBatch) -> usize {
        let rasterization = self.state.rasterization;
        let count = batch.primitives.ids.len().min(batch.primitives.corners.len() / 3);
        let is_plain = rasterization.polygon_mode == PolygonMode::FILL && !rasterization.overestimates;
        let has_layer = !self.is_routed() && self.layer < self.state.canvas.layers;
        if batch.primitives.corner_count != 3 || count < MIN_TRIANGLES || !is_plain || !has_layer {
            return 0;
        }
        // The sieve reads one corner beyond its triangles.
        (count - 1) / LANES * LANES
    }

    fn sieve_arguments(&self) -> SieveArguments {
        let rasterization = self.state.rasterization;
        let boolean = |truth: bool| if truth { u32::MAX } else { 0 };
        SieveArguments {
            corners: 0,
            ids: 0,
            placements: address_of(self.placements.as_ptr()),
            output: 0,
            count: 0,
            last_vertex: self.placements.len().checked_sub(1).expect("triangles have vertices") as u32,
            first_record: self.first_record,
            record_bytes: self.record_bytes,
            provoking_last: boolean(rasterization.provoking_last),
            front_is_clockwise: boolean(rasterization.front_face == FrontFace::CLOCKWISE),
            culls_front: boolean(rasterization.cull_mode.contains(CullModeFlags::FRONT)),
            culls_back: boolean(rasterization.cull_mode.contains(CullModeFlags::BACK)),
            first_samples: pair(|axis| *rasterization.sample_spans[axis].start()),
            last_samples: pair(|axis| *rasterization.sample_spans[axis].end()),
            min: self.bounds.min,
            max: pair(|axis| self.bounds.max[axis] - 1),
        }
    }

    /// Sets up as many triangles as `count_to_sift` says. Tells how many were not wholly outside.
    pub(super) fn sift(&mut self, sieve: Sieve, batch: &PrimitiveBatch, count: usize) -> usize {
        let mut arguments = self.sieve_arguments();
        let mut room = [Sifted::default(); TURNS];
        let mut survivors = 0;
        for first in (0..count).step_by(TURNS * LANES) {
            let output = &mut room[..TURNS.min((count - first) / LANES)];
            let triangles = LANES * output.len();
            arguments.corners = address_of(batch.primitives.corners[3 * first..][..3 * triangles + 1].as_ptr());
            arguments.ids = address_of(batch.primitives.ids[first..][..triangles].as_ptr());
            arguments.output = address_of(output.as_mut_ptr());
            arguments.count = output.len() as u32;
            // SAFETY: each address is of a slice with the length that the arguments ask for.
            unsafe { sieve.caller.worker.run(sieve.routine, &arguments, &mut sieve.caller.frame) };
            survivors += output.iter().map(|sifted| sifted.survivors.count_ones() as usize).sum::<usize>();
            self.bin_kept(batch, first, output);
        }
        survivors
    }

    /// `first` is the number in the batch of the first lane's triangle. Neighbours mostly go to the same tiles, so the
    /// finished triangles get their runs together.
    #[inline(never)]
    fn bin_kept(&mut self, batch: &PrimitiveBatch, first: usize, output: &[Sifted]) {
        let needs_more = self.state.constants.depth_bias.is_some() || self.state.rasterization.words.corners.is_some();
        let mut without_runs = self.bins.triangles.len();
        for (turn, sifted) in output.iter().enumerate() {
            let unfinished = sifted.kept & if needs_more { u32::MAX } else { sifted.unfinished };
            self.sizes.has_small_triangles |= sifted.kept != unfinished;
            if unfinished == 0 && self.attributes.rows.is_empty() {
                for lane in set_bits(sifted.kept) {
                    self.bins.triangles.push(sifted.triangles[lane % LANES]);
                }
                continue;
            }
            for lane in set_bits(sifted.kept) {
                if unfinished >> lane & 1 == 0 {
                    let mut triangle = sifted.triangles[lane % LANES];
                    self.id_in_batch = triangle.id;
                    triangle.vertices[0] = self.with_attributes(triangle.vertices[0]);
                    self.bins.triangles.push(triangle);
                    continue;
                }
                self.bins.add_runs_from(without_runs, self.state.canvas, self.layer);
                let number = first + turn * LANES + lane;
                self.run::<3>(batch, number..number + 1);
                without_runs = self.bins.triangles.len();
            }
        }
        self.bins.add_runs_from(without_runs, self.state.canvas, self.layer);
    }
}
