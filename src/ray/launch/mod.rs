//! Launches of ray tracing pipelines.
//!
//! A launch is cut into tiles, by its size and its pipeline alone. One worker takes a tile's invocations as a *batch*, in
//! which each has a *place*. An invocation has at most one call open at each *level* of nesting, so a level is an array
//! with a call for each place.

mod batch;
mod findings;
mod room;
mod table;
mod trace;

pub use table::Region;

use super::Addresses;
use super::pipeline::{MAX_RECURSION_DEPTH, RayPipeline};
use crate::abi::LANES;
use crate::log::fault;
use crate::routine::ray::RayKey;
use crate::routine::{Bindings, Specialized};
use crate::runtime::{Engine, Routine};
use crate::schedule::Order;
use crate::settings::SETTINGS;
use crate::spirv::ShaderStage;
use batch::Batch;
use bytemuck::{Pod, Zeroable};
use room::Room;
use std::sync::{Once, OnceLock};
use table::Table;

pub const MAX_INVOCATIONS: u32 = 1 << 30;
/// Of rays and callable shaders together. A call that would lie deeper does nothing.
const MAX_NESTING: usize = 1024;

/// A batch has this many invocations for each program, so that each one's vectors can fill.
const BATCH_PER_PROGRAM: u64 = 32;
/// A larger batch falls out of the second-level cache, and a smaller one leaves lanes empty.
const USUAL_BATCH: u64 = 256;
const MAX_BATCH: u64 = 2048;
/// A launch has so many batches if it can, so that all workers have some.
const ENOUGH_BATCHES: u64 = 64;
/// Of the payloads of one level, unless one vector's are more.
const MAX_PAYLOAD_WORDS: u64 = 1 << 20;

/// A `VkTraceRaysIndirectCommand2KHR`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    pub generation_address: u64,
    pub generation_size: u64,
    pub miss: Region,
    pub hit: Region,
    pub callable: Region,
    pub size: [u32; 3],
    pub padding: u32,
}

/// Where a command finds its launch.
#[derive(Clone, Copy)]
pub enum Source {
    Given(Launch),
    /// With the address of the size.
    IndirectSize(Launch, u64),
    Indirect(u64),
}

impl Source {
    fn read(self, addresses: Addresses) -> Launch {
        match self {
            Source::Given(launch) => launch,
            Source::IndirectSize(launch, address) => Launch { size: addresses.span(address, 0).read(0), ..launch },
            Source::Indirect(address) => {
                let mut launch = Launch::default();
                let bytes = &mut bytemuck::bytes_of_mut(&mut launch)[..std::mem::offset_of!(Launch, padding)];
                addresses.span(address, 0).read_bytes(bytes);
                launch
            }
        }
    }
}

struct Tables {
    generation: Table,
    miss: Table,
    hit: Table,
    callable: Table,
}

impl Tables {
    fn new(launch: &Launch, addresses: Addresses) -> Tables {
        let generation = Region { address: launch.generation_address, size: launch.generation_size, stride: 0 };
        let [generation, miss, hit, callable] =
            [generation, launch.miss, launch.hit, launch.callable].map(|region| Table::new(region, addresses));
        Tables { generation, miss, hit, callable }
    }

    #[inline]
    fn of_stage(&self, stage: ShaderStage) -> &Table {
        match stage {
            ShaderStage::RayGeneration => &self.generation,
            ShaderStage::Miss => &self.miss,
            ShaderStage::Callable => &self.callable,
            _ => &self.hit,
        }
    }
}

/// What all batches of a launch share.
struct Launcher<'a> {
    engine: &'a Engine,
    pipeline: &'a RayPipeline,
    bindings: &'a Bindings,
    tables: Tables,
    size: [u32; 3],
    /// For each program, from when it first runs.
    routines: Vec<OnceLock<Box<Routine<RayKey>>>>,
    is_checked: bool,
    too_deep: Once,
}

impl Launcher<'_> {
    fn routine(&self, program: u32) -> &Routine<RayKey> {
        let specialize = || Specialized::new(&self.pipeline.programs[program as usize], self.bindings);
        self.routines[program as usize].get_or_init(|| Box::new(Routine::new(RayKey(specialize()))))
    }

    fn note_too_deep(&self) {
        self.too_deep.call_once(|| {
            fault!("ignoring calls that lie more than {MAX_RECURSION_DEPTH} rays or {MAX_NESTING} shaders deep");
        });
    }
}

/// The extent of a tile: rows of a vector each where the launch has so many.
fn tile_extent(pipeline: &RayPipeline, [width, height, depth]: [u64; 3]) -> [u64; 3] {
    let lanes = LANES as u64;
    let wanted = (BATCH_PER_PROGRAM * pipeline.programs.len() as u64).clamp(USUAL_BATCH, MAX_BATCH);
    let affordable = MAX_PAYLOAD_WORDS / u64::from(pipeline.payload_words.max(1));
    let batch = 1 << wanted.min(affordable).min(width * height * depth / ENOUGH_BATCHES).max(lanes).ilog2();
    let rows = height.min(batch / lanes).min(lanes);
    let tile_width = width.min(batch / rows.next_power_of_two());
    let tile_height = height.min(batch / tile_width);
    [tile_width, tile_height, depth.min(batch / (tile_width * tile_height))]
}

pub fn run(engine: &Engine, pipeline: &RayPipeline, bindings: &Bindings, source: Source, addresses: Addresses) {
    let launch = source.read(addresses);
    let size = launch.size.map(u64::from);
    match size.into_iter().fold(1, u64::saturating_mul) {
        0 => return,
        total if total > MAX_INVOCATIONS.into() => {
            return fault!("ignoring a launch of {:?} invocations: the most is {MAX_INVOCATIONS} in all", launch.size);
        }
        _ => {}
    }
    let launcher = Launcher {
        engine,
        pipeline,
        bindings,
        tables: Tables::new(&launch, addresses),
        size: launch.size,
        routines: pipeline.programs.iter().map(|_| OnceLock::new()).collect(),
        is_checked: SETTINGS.check,
        too_deep: Once::new(),
    };
    let extent = tile_extent(pipeline, size);
    let tiles: [u64; 3] = std::array::from_fn(|axis| size[axis].div_ceil(extent[axis]));
    let order = Order::of_shaders(true).at_least_ascending();
    engine.run(tiles.iter().product::<u64>() as usize, order, |room: &mut Room, number| {
        let number = number as u64;
        let tile = [number % tiles[0], number / tiles[0] % tiles[1], number / tiles[0] / tiles[1]];
        let along =
            |axis: usize| (tile[axis] * extent[axis]) as u32..size[axis].min((tile[axis] + 1) * extent[axis]) as u32;
        room.launch_ids.clear();
        for z in along(2) {
            for y in along(1) {
                room.launch_ids.extend(along(0).map(|x| [x, y, z, 0]));
            }
        }
        Batch { launcher: &launcher, room, recent: Default::default() }.generate();
    });
}
