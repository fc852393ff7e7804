//! Calls one draw's coverage and pixel routines on one tile. All addresses that they get are made here.

use super::buffer::Tile;
use crate::abi::coverage::{CoverageArguments, Outlines};
use crate::abi::pixel::{BlockEntry, CoveringTriangle, PixelArguments, PixelCounts, QuadGroup, Triangle};
use crate::abi::{LANES, address_of};
use crate::jit::Frame;
use crate::render::draw::DrawCall;
use crate::render::geometry::bins::Bins;
use crate::routine::pixel::{FragmentSize, PixelKey};
use crate::runtime::{Routine, Worker};

/// What a pixel routine works through in one call.
#[derive(Clone, Copy)]
pub enum Pixels<'a> {
    Quads(&'a [QuadGroup]),
    Blocks(&'a [BlockEntry], CoveringTriangle),
}

/// Which of a draw's pixel routines run.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Shade,
    /// Only write a depth that hides what will not be seen: see `postponed`.
    Occlude,
}

/// The parts of a worker's scratch memory that routines use.
pub struct Workspace<'a> {
    pub worker: &'a Worker,
    pub frame: &'a mut Frame,
    pub tile: &'a mut Tile,
    pub counts: &'a mut PixelCounts,
}

pub struct DrawRoutines<'a> {
    workspace: Workspace<'a>,
    pub call: &'a DrawCall<'a>,
    pub bins: &'a Bins,
    /// Every address in it is of something that the fields above borrow.
    arguments: PixelArguments,
}

impl<'a> DrawRoutines<'a> {
    /// # Safety
    /// The tile must have the planes of the framebuffer that the draw was made for. All triangles that are later named
    /// must be this draw's, so that their records have its layout.
    #[inline]
    pub unsafe fn new(workspace: Workspace<'a>, call: &'a DrawCall<'a>, bins: &'a Bins) -> DrawRoutines<'a> {
        let arguments = PixelArguments {
            bindings: address_of(call.bindings),
            constants: address_of(&call.constants.pixel),
            tile: workspace.tile.address(0),
            vertices: address_of(bins.records.as_ptr()),
            triangles: address_of(bins.triangles.as_ptr()),
            counts: address_of(&raw mut *workspace.counts),
            origin: workspace.tile.origin,
            view: call.view,
            ..PixelArguments::default()
        };
        DrawRoutines { workspace, call, bins, arguments }
    }

    /// Whether the shader could see what earlier fragments have drawn where an attachment has no memory.
    pub fn reads_holes(&self) -> bool {
        self.workspace.tile.has_holes() && !self.call.pipeline.pixel_key().fetched.is_empty()
    }

    pub fn tile(&self) -> &Tile {
        self.workspace.tile
    }

    /// Fills a lane of `outlines` for each of these triangles of the bins. Spare lanes repeat the last.
    #[inline]
    pub fn find_outlines(&mut self, triangles: &[u32], outlines: &mut Outlines) {
        let repeating_last = |_| std::array::from_fn(|lane| triangles[lane.min(triangles.len() - 1)]);
        let numbers: [u32; LANES] = triangles.try_into().unwrap_or_else(repeating_last);
        let count = self.bins.triangles.len() as u32;
        assert!(numbers.iter().fold(true, |all, &number| all & (number < count)), "the bins have these triangles");
        outlines.triangles = numbers.map(|number| number * size_of::<Triangle>() as u32);
        let arguments = CoverageArguments {
            outlines: address_of(&raw mut *outlines),
            triangles: self.arguments.triangles,
            vertices: self.arguments.vertices,
            origin: self.arguments.origin,
        };
        // SAFETY: all lanes name triangles of the bins, and those name records of the same bins.
        unsafe { self.workspace.worker.run(&self.call.pipeline.coverage, &arguments, self.workspace.frame) };
    }

    /// # Safety
    /// The offsets of triangles and records in `pixels` must be those of these bins, and each quad's and block's
    /// place must be in a plane.
    #[inline]
    pub unsafe fn run(&mut self, pixels: Pixels, purpose: Purpose) {
        let pipeline = self.call.pipeline;
        let [for_quads, for_blocks] = match &pipeline.occluders {
            Some(occluders) if purpose == Purpose::Occlude => occluders,
            _ => &pipeline.pixels,
        };
        let (routine, list, count) = match pixels {
            Pixels::Quads(groups) => (for_quads, address_of(groups.as_ptr()), groups.len()),
            Pixels::Blocks(blocks, triangle) => {
                self.arguments.triangle = triangle;
                (for_blocks, address_of(blocks.as_ptr()), blocks.len())
            }
        };
        // SAFETY: the routine reads no more entries than there are, and the caller vouches for them.
        unsafe { self.call_routine(routine, list, count) };
    }

    /// `groups` has one for each part of each four quads of fragments.
    ///
    /// # Safety
    /// As for `run`.
    pub unsafe fn run_coarse(&mut self, groups: &[QuadGroup], size: FragmentSize) {
        let coarse = self.call.pipeline.coarse.as_ref();
        let routine = coarse.and_then(|coarse| coarse.routine(size)).expect("the pipeline's combiner chose the size");
        // SAFETY: the routine reads no more groups than there are, and the caller vouches for them.
        unsafe { self.call_routine(routine, address_of(groups.as_ptr()), groups.len() / size.pixels() as usize) };
    }

    /// # Safety
    /// The routine must be the draw's, and `list` the address of `count` valid entries of the form that it takes.
    #[inline]
    unsafe fn call_routine(&mut self, routine: &Routine<PixelKey>, list: u64, count: usize) {
        if self.reads_holes() {
            self.workspace.tile.clear_holes();
            self.arguments.tile = self.workspace.tile.address(0);
        }
        self.arguments.list = list;
        self.arguments.count = count as u32;
        // SAFETY: the caller vouches for the list, and the caller of `new` for the rest.
        unsafe { self.workspace.worker.run(routine, &self.arguments, self.workspace.frame) };
    }
}
