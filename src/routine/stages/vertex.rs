//! The vertex routine. Row 0 has each invocation's vertex index, and row 1 its instance index.

use super::{Output, draw_built_in, for_each_chunk, row};
use crate::abi::vertex::{StageArguments, VertexBuffer};
use crate::format::FormatRef;
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Int, Ptr, Stability, Value};
use crate::routine::texel::Offset;
use crate::routine::{Key, Specialized, arguments, texel};
use crate::spirv::{self, At, BuiltIn, Io, Stage};
use std::mem::offset_of;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexAttribute {
    pub location: u32,
    pub binding: u32,
    pub format: FormatRef,
    pub offset: u32,
    /// The divisor, if its binding steps by instance.
    pub divisor: Option<u32>,
}

#[derive(Hash)]
pub struct VertexKey {
    pub shader: Specialized,
    pub attributes: Vec<VertexAttribute>,
    /// Whether signed 32-bit offsets may not cover a binding.
    pub has_large_buffers: bool,
    pub output: Output,
}

struct Vertices<'a> {
    key: &'a VertexKey,
    vertex: Int,
    instance: Int,
    /// By location.
    fetched: Vec<(u32, texel::Texel)>,
}

impl Key for VertexKey {
    type Arguments = StageArguments;
    const KIND: &'static str = "vertex";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.shader)
    }

    fn emit(&self) {
        for_each_chunk(self.shader.shader().is_pure(), |numbers, mask| {
            let [vertex, instance] = [0, 1].map(|number| row(number).word(numbers * 4));
            let mut vertices = Vertices { key: self, vertex, instance, fetched: Vec::new() };
            vertices.fetch_all();
            let outcome = self.shader.emit(&mut vertices, mask, false.into());
            self.output.store(&outcome.outputs, numbers, true.into());
        });
    }
}

impl Vertices<'_> {
    /// Fetches, before the shader starts, the attributes that it has inputs for.
    fn fetch_all(&mut self) {
        let inputs = &self.key.shader.shader().inputs;
        for attribute in &self.key.attributes {
            if inputs.iter().any(|io| matches!(io.key, spirv::Key::Location(place) if place / 4 == attribute.location))
            {
                self.fetched.push((attribute.location, self.fetch(attribute)));
            }
        }
    }

    /// Outside its buffer, an attribute is zeros.
    fn fetch(&self, attribute: &VertexAttribute) -> texel::Texel {
        let base_instance: Int = arguments().field(offset_of!(StageArguments, base_instance));
        let index = match attribute.divisor {
            None => self.vertex,
            Some(0) => base_instance,
            Some(1) => self.instance,
            Some(divisor) => base_instance + (self.instance - base_instance) / divisor,
        };
        let buffers = arguments().pointer(offset_of!(StageArguments, vertex_buffers));
        let buffer = (buffers + attribute.binding * size_of::<VertexBuffer>() as u32).constants();
        let [low, high] = [0, 4].map(|word| buffer.field::<Int>(offset_of!(VertexBuffer, size) + word));
        let stride: Int = buffer.field(offset_of!(VertexBuffer, stride));
        let offset = Offset::new(stride, self.key.has_large_buffers) * index;
        let end = attribute.offset.saturating_add(attribute.format.bytes);
        // Whether the first vertex has the attribute, and whether each lane's has.
        let (has_any, inside): (Bool, Bool) = match offset.long() {
            Some(offset) => {
                let fits = |offset: Long| !Long { low, high }.less(offset + u64::from(end).into(), false);
                (fits(0.into()), fits(offset))
            }
            None => (!low.below(end), index.below(elements(low, stride, end))),
        };
        let start = has_any.select(buffer.pointer(offset_of!(VertexBuffer, address)) + attribute.offset, Ptr::zeros());
        let mut memory = start.memory(Stability::Constant);
        memory.probe = attribute.divisor.is_some() && attribute.format.bytes == 16;
        let checked = || {
            let load =
                |memory, offset| texel::load(memory, offset, attribute.format).iter().map(|word| word.0).collect();
            let words = offset.keep(inside).load(memory, attribute.format.words(), load);
            words.into_iter().map(|word| inside.keep(word)).collect::<Vec<Value>>()
        };
        // Three words come sooner as four, where the buffer has room for that.
        let words =
            if attribute.format.bytes == 12 && offset.high.is_none() && crate::jit::backend().has_cheap_branches() {
                let has_room = index.below(elements(low, stride, end.saturating_add(4))).all();
                ir::choose_usually(
                    &[has_room],
                    || start.memory(Stability::ReadOnly).load(offset.low, 16)[..3].to_vec(),
                    checked,
                )
            } else {
                checked()
            };
        texel::unpack(attribute.format, &words.into_iter().map(Int).collect::<Vec<_>>())
    }
}

/// How many elements of a buffer of this size reach as far as `end`.
fn elements(size: Int, stride: Int, end: u32) -> Int {
    (!size.below(end)).keep(stride.eq(0).select(u32::MAX.into(), (size - end) / stride + 1))
}

impl Stage for Vertices<'_> {
    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        match io.key {
            spirv::Key::Location(place) => {
                let fetched = self.fetched.iter().find(|(location, _)| *location == place / 4);
                fetched.map_or(Int::from(0).0, |(_, words)| words[place as usize % 4])
            }
            spirv::Key::BuiltIn(BuiltIn::VertexIndex, _) => self.vertex.0,
            spirv::Key::BuiltIn(BuiltIn::InstanceIndex, _) => self.instance.0,
            key => draw_built_in(key),
        }
    }
}
