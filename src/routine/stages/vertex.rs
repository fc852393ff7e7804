//! The vertex routine. Row 0 has each invocation's vertex index, and row 1 its instance index.

use super::{Output, StageArguments, draw_built_in, for_each_chunk, row};
use crate::format::FormatRef;
use crate::ir::{Int, Ptr, Stability, Value};
use crate::resource::descriptor::BufferDescriptor;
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
    pub output: Output,
}

struct Vertices<'a> {
    attributes: &'a [VertexAttribute],
    vertex: Int,
    instance: Int,
}

impl Key for VertexKey {
    type Arguments = StageArguments;
    const KIND: &'static str = "vertex";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.shader)
    }

    fn emit(&self) {
        for_each_chunk(|numbers, mask| {
            let [vertex, instance] = [0, 1].map(|number| row(number).word(numbers * 4));
            let outcome =
                self.shader.emit(&mut Vertices { attributes: &self.attributes, vertex, instance }, mask, false.into());
            self.output.store(&outcome.outputs, numbers, true.into());
        });
    }
}

impl Vertices<'_> {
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
        let buffer = (buffers + attribute.binding * size_of::<BufferDescriptor>() as u32).constants();
        let [size, stride] = [offset_of!(BufferDescriptor, size), offset_of!(BufferDescriptor, stride)]
            .map(|at| buffer.field::<Int>(at));
        let end = attribute.offset.saturating_add(attribute.format.bytes);
        let has_any = !size.below(end);
        let count = has_any.keep(stride.eq(0).select(u32::MAX.into(), (size - end) / stride + 1));
        let start =
            has_any.select(buffer.pointer(offset_of!(BufferDescriptor, address)) + attribute.offset, Ptr::zeros());
        let inside = index.below(count);
        let words = texel::load(start.memory(Stability::Constant), inside.keep(index * stride), attribute.format);
        texel::unpack(attribute.format, &words.into_iter().map(|word| inside.keep(word)).collect::<Vec<_>>())
    }
}

impl Stage for Vertices<'_> {
    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        match io.key {
            spirv::Key::Location(place) => {
                let attribute = self.attributes.iter().find(|attribute| attribute.location == place / 4);
                attribute.map_or(Int::from(0).0, |attribute| self.fetch(attribute)[place as usize % 4])
            }
            spirv::Key::BuiltIn(BuiltIn::VertexIndex, _) => self.vertex.0,
            spirv::Key::BuiltIn(BuiltIn::InstanceIndex, _) => self.instance.0,
            key => draw_built_in(key),
        }
    }
}
