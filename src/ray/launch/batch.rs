//! Runs the shaders of a batch of invocations, regrouped so that vectors stay full.
//!
//! Invocations of one program fill *chunks*. Each chunk runs until it ends or asks for something. Then the requests of all
//! chunks are served together, which runs other shaders in the same way one level down, and the chunks go on.

use super::room::{Chunk, Room};
use super::table::Record;
use super::{Launcher, MAX_NESTING};
use crate::abi::ray::{RayArguments, Request};
use crate::abi::{LANES, address_of};
use crate::ray::pipeline::ProgramId;
use crate::spirv::ShaderStage;

/// A shader that is to serve the call at a place.
#[derive(Clone, Copy)]
pub struct Invocation {
    program: u32,
    pub place: u32,
    /// Where its shader record's data starts in the table.
    record: u32,
}

/// The main shaders of the records that calls have named lately. Neighbouring rays mostly name the same few.
#[derive(Default)]
pub struct RecentRecords([Option<(RecordName, Option<Invocation>)>; 16]);

/// A record by the stage whose table it is in, and its index there.
#[derive(Clone, Copy, PartialEq)]
pub struct RecordName(pub ShaderStage, pub u64);

/// How deep a call lies.
#[derive(Clone, Copy, Default)]
pub struct Depth {
    /// Counts every kind of call.
    pub level: usize,
    /// Counts the rays among them.
    pub rays: u32,
}

/// A lane's request, and the program that made it.
#[derive(Clone, Copy)]
pub struct Caller {
    pub place: u32,
    pub program: u32,
}

pub struct Batch<'a> {
    pub launcher: &'a Launcher<'a>,
    pub room: &'a mut Room,
    pub recent: RecentRecords,
}

impl Batch<'_> {
    pub fn places(&self) -> usize {
        self.room.launch_ids.len()
    }

    /// Nothing, unless the pipeline has this program and it is of this stage.
    #[inline]
    pub fn invocation(&self, id: ProgramId, stage: ShaderStage, record: Record, place: u32) -> Option<Invocation> {
        let pipeline = self.launcher.pipeline;
        let program = pipeline.find(id).filter(|&number| pipeline.programs[number as usize].shader.stage == stage)?;
        Some(Invocation { program, place, record: record.data })
    }

    /// Runs the ray generation shader for each of the room's launch IDs.
    pub fn generate(&mut self) {
        let record = self.launcher.tables.generation.record(0);
        let Some(first) = self.invocation(record.group.main, ShaderStage::RayGeneration, record, 0) else { return };
        let mut invocations: Vec<_> = (0..self.places() as u32).map(|place| Invocation { place, ..first }).collect();
        self.prepare(0);
        self.run(&mut invocations, Depth::default());
    }

    fn prepare(&mut self, level: usize) {
        let places = self.places();
        self.room.level(level).prepare(places, self.launcher.pipeline.payload_words as usize);
    }

    /// Runs shaders that serve calls at this depth, and all that they call, to their end.
    pub fn run(&mut self, invocations: &mut [Invocation], depth: Depth) {
        if invocations.is_empty() || self.launcher.engine.is_cancelled() {
            return;
        }
        self.prepare(depth.level + 1);
        invocations.sort_unstable_by_key(|it| u64::from(it.program) << 32 | u64::from(it.place));
        let mut suspended = Vec::with_capacity(invocations.len() / LANES);
        for of_program in invocations.chunk_by(|one, other| one.program == other.program) {
            let lanes = self.launcher.pipeline.programs[of_program[0].program as usize].shader.lanes();
            for members in of_program.chunks(lanes as usize) {
                let chunk = self.new_chunk(members, depth.level);
                suspended.extend(self.resume(chunk));
            }
        }
        while !suspended.is_empty() {
            self.serve(&suspended, depth);
            suspended = suspended.into_iter().filter_map(|chunk| self.resume(chunk)).collect();
        }
    }

    fn new_chunk(&mut self, members: &[Invocation], level: usize) -> Box<Chunk> {
        let launcher = self.launcher;
        let first = members[0];
        let shader = &launcher.pipeline.programs[first.program as usize].shader;
        let table = launcher.tables.of_stage(shader.stage).bytes;
        let mut chunk = self.room.take_chunk();
        chunk.program = first.program;
        chunk.token = 0;
        chunk.arguments = RayArguments {
            bindings: address_of(launcher.bindings),
            incoming: self.room.levels[level].addresses(),
            outgoing: self.room.levels[level + 1].addresses(),
            launch_ids: address_of(self.room.launch_ids.as_ptr()),
            table: table.address(),
            table_bytes: table.len() as u32,
            payload_bytes: 4 * launcher.pipeline.payload_words,
            launch_size: launcher.size,
            count: members.len() as u32,
            ..chunk.arguments
        };
        for lane in 0..shader.lanes() as usize {
            let member = members.get(lane).unwrap_or(&first);
            chunk.arguments.places[lane] = member.place;
            chunk.arguments.records[lane] = member.record;
        }
        chunk
    }

    /// Gives the chunk back if it has suspended. After a cancellation it is dropped where it stands.
    fn resume(&mut self, mut chunk: Box<Chunk>) -> Option<Box<Chunk>> {
        let engine = self.launcher.engine;
        let routine = self.launcher.routine(chunk.program);
        if !engine.is_cancelled() {
            // SAFETY: the key fits the bindings. Both levels have a call and a payload for every place, and the incoming
            // one has a query too wherever a stage runs that reads it. None of them grows while the chunk is suspended.
            chunk.token = unsafe { self.room.worker.resume(routine, &chunk.arguments, &mut chunk.frame, chunk.token) };
        }
        engine.blame([&routine.key.0.program]);
        if chunk.token != 0 && !engine.is_cancelled() {
            return Some(chunk);
        }
        self.room.give_back(chunk);
        None
    }

    /// Carries out what the lanes of chunks that run at this depth have asked for.
    fn serve(&mut self, chunks: &[Box<Chunk>], depth: Depth) {
        let (mut traces, mut callables, mut reports) = (Vec::with_capacity(self.places()), Vec::new(), Vec::new());
        let calls = &mut self.room.levels[depth.level + 1].calls;
        for chunk in chunks {
            for &place in chunk.places() {
                let caller = Caller { place, program: chunk.program };
                match Request::from_repr(std::mem::take(&mut calls[place as usize].request)) {
                    Some(Request::Trace) => traces.push(caller),
                    Some(Request::ExecuteCallable) => callables.push(caller),
                    Some(Request::ReportIntersection) => reports.push(place),
                    None => {}
                }
            }
        }
        self.report_intersections(&reports, depth);
        let deeper = Depth { level: depth.level + 1, ..depth };
        if deeper.level > MAX_NESTING {
            return self.launcher.note_too_deep();
        }
        self.execute_callables(&callables, deeper);
        self.trace(traces, Depth { rays: depth.rays + 1, ..deeper });
    }

    fn execute_callables(&mut self, callers: &[Caller], depth: Depth) {
        let mut invocations = Vec::with_capacity(callers.len());
        for &caller in callers {
            let index = self.room.levels[depth.level].calls[caller.place as usize].record_index;
            self.add_main_shader(&mut invocations, RecordName(ShaderStage::Callable, index.into()), caller, depth);
        }
        self.run(&mut invocations, depth);
    }

    /// Adds the miss, closest-hit or callable shader that a call names, if there is one.
    #[inline(always)]
    pub fn add_main_shader(
        &mut self,
        invocations: &mut Vec<Invocation>,
        name: RecordName,
        caller: Caller,
        depth: Depth,
    ) {
        let RecordName(stage, index) = name;
        let entry = (2 * index as usize + usize::from(stage == ShaderStage::Miss)) % self.recent.0.len();
        let is_recent = matches!(self.recent.0[entry], Some((recent, _)) if recent == name);
        // The sanitizer must see each call.
        if !is_recent || self.launcher.is_checked {
            let record = self.record(stage, index, caller, depth);
            self.recent.0[entry] = Some((name, self.invocation(record.group.main, stage, record, 0)));
        }
        if let Some((_, Some(invocation))) = self.recent.0[entry] {
            invocations.push(Invocation { place: caller.place, ..invocation });
        }
    }

    /// The record that a call names in a stage's table.
    #[inline]
    pub fn record(&self, stage: ShaderStage, index: u64, caller: Caller, depth: Depth) -> Record {
        let table = self.launcher.tables.of_stage(stage);
        if self.launcher.is_checked && !table.has(index) {
            self.report_missing_record(stage, index, caller, depth);
        }
        table.record(index)
    }
}
