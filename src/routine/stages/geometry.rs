//! The geometry routine, with one invocation in each lane.
//!
//! Row 0 has the record numbers of each primitive's vertices, and row 1 each primitive's id. The output records, and the
//! `GeometryVertex` entries in row 2, which start as zeros, have room for `max_vertices` times `count`. The first vertices
//! of all invocations come first, then the second ones and so on, so unused room lies at the end.

use super::{Layout, Output, draw_built_in, for_each_chunk, input_records, row};
use crate::abi::vertex::StageArguments;
use crate::ir::{Bool, Int, Value, Var};
use crate::routine::{Key, Specialized, arguments};
use crate::spirv::{self, At, BuiltIn, ExecutionMode, Io, Stage};
use std::mem::offset_of;

/// What the routine says of each vertex that it emits.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct GeometryVertex(u32);

impl GeometryVertex {
    const EMITTED: u32 = 4;
    const CONTINUES: u32 = 8;

    /// The stream, unless the vertex was never emitted.
    pub fn stream(self) -> Option<usize> {
        (self.0 & GeometryVertex::EMITTED != 0).then_some(self.0 as usize & 3)
    }

    pub fn starts_strip(self) -> bool {
        self.0 & GeometryVertex::CONTINUES == 0
    }
}

#[derive(Hash)]
pub struct GeometryKey {
    pub shader: Specialized,
    pub input: Layout,
    /// Of each input primitive.
    pub vertices: u32,
    pub output: Output,
}

impl GeometryKey {
    fn mode(&self, mode: ExecutionMode, most: u32) -> u32 {
        self.shader.shader().mode(mode).and_then(<[u32]>::first).map_or(1, |&count| count.clamp(1, most))
    }

    /// Of each primitive that the shader emits.
    pub fn corners(shader: &spirv::SpirvShader) -> u32 {
        if shader.has_mode(ExecutionMode::OutputPoints) {
            1
        } else {
            3 - u32::from(shader.has_mode(ExecutionMode::OutputLineStrip))
        }
    }

    pub fn invocations(&self) -> u32 {
        self.mode(ExecutionMode::Invocations, 128)
    }

    pub fn max_vertices(&self) -> u32 {
        self.mode(ExecutionMode::OutputVertices, 4096)
    }
}

struct Invocations<'a> {
    key: &'a GeometryKey,
    numbers: Int,
    primitive: Int,
    emitted: Var,
    /// One bit for each stream whose strip has begun.
    open: Var,
}

impl Key for GeometryKey {
    type Arguments = StageArguments;
    const KIND: &'static str = "geometry";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.shader)
    }

    fn emit(&self) {
        for_each_chunk(false, |numbers, mask| {
            let primitive = mask.keep(numbers) / self.invocations();
            self.shader.emit(
                &mut Invocations { key: self, numbers, primitive, emitted: Var::zero(), open: Var::zero() },
                mask,
                false.into(),
            );
        });
    }
}

impl Stage for Invocations<'_> {
    fn input(&mut self, io: Io, vertex: Int, _: At) -> Value {
        match io.key {
            spirv::Key::BuiltIn(BuiltIn::PrimitiveId, _) => row(1).word(self.primitive * 4),
            spirv::Key::BuiltIn(BuiltIn::InvocationId, _) => (self.numbers % self.key.invocations()).0,
            key if self.key.input.word(key).is_none() => draw_built_in(key),
            key => {
                let record: Int =
                    row(0).word((self.primitive * self.key.vertices + vertex.umin(self.key.vertices - 1)) * 4);
                self.key.input.load(input_records(), record * self.key.input.bytes(), key)
            }
        }
    }

    fn emit_vertex(&mut self, stream: u32, outputs: &[(Io, Value)], mask: Bool) {
        let (emitted, open, stream) = (self.emitted.get::<Int>(), self.open.get::<Int>(), stream & 3);
        let mask = mask & emitted.below(self.key.max_vertices());
        let numbers = emitted * arguments().field::<Int>(offset_of!(StageArguments, count)) + self.numbers;
        // Streams may share locations, and only this one's variables count.
        let own: Vec<_> = outputs.iter().filter(|(io, _)| io.stream == stream).chain(outputs).copied().collect();
        self.key.output.store(&own, numbers, mask);
        let entry = (open.field(stream, 1) * GeometryVertex::CONTINUES) | (GeometryVertex::EMITTED | stream);
        arguments().pointer(offset_of!(StageArguments, rows) + 16).mutable().store(numbers * 4, 4, &[entry.0], mask);
        self.emitted.set(emitted + mask.to_int());
        self.open.set(open | mask.keep(Int::from(1 << stream)));
    }

    fn end_primitive(&mut self, stream: u32, mask: Bool) {
        self.open.set(self.open.get::<Int>() & !mask.keep(Int::from(1 << (stream & 3))));
    }
}
