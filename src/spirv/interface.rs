//! Input and output variables, flattened into one `Io` for each of their words.

use super::module::Module;
use super::types::{Kind, Scalar, Type, Types, round_up};
use super::{BuiltIn, Result, ShaderStage, refuse};
use rspirv::spirv::Decoration;

const MAX_LOCATIONS: u32 = 128;

/// What stages match a word by.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Key {
    /// Four times the location, plus the component.
    Location(u32),
    /// The same, for a per-patch variable, or for the second source of a blend.
    Extra(u32),
    BuiltIn(BuiltIn, u32),
    /// Written by the rasterizer, and seen by no shader.
    Line(u32),
    /// Likewise: where the record of this vertex of the primitive is.
    Corner(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Io {
    pub key: Key,
    pub flat: bool,
    pub no_perspective: bool,
    pub centroid: bool,
    pub per_sample: bool,
    /// Whether a fragment shader reads it at the vertices of its primitive, without interpolation.
    pub per_vertex: bool,
    /// Whether a mesh shader writes it for each primitive, and not for each vertex.
    pub per_primitive: bool,
    pub(super) scalar: Scalar,
    pub stream: u32,
    /// For transform feedback: the buffer, its stride, and the offset.
    pub capture: Option<[u32; 3]>,
}

impl Io {
    pub fn built_in(built_in: BuiltIn, component: u32) -> Io {
        Io::plain(Key::BuiltIn(built_in, component))
    }

    pub fn plain(key: Key) -> Io {
        let scalar = Scalar { bits: 32, ..Scalar::default() };
        Io {
            key,
            flat: false,
            no_perspective: false,
            centroid: false,
            per_sample: false,
            per_vertex: false,
            per_primitive: false,
            scalar,
            stream: 0,
            capture: None,
        }
    }

    /// Whether a tessellation stage has one of these for the patch, and not for each vertex.
    pub fn is_per_patch(&self) -> bool {
        matches!(self.key, Key::Extra(_) | Key::BuiltIn(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner, _))
    }
}

pub struct Interface {
    /// Whether the outermost array is one element for each vertex or primitive. `words` then describes one element.
    pub arrayed: bool,
    pub words: Vec<Io>,
}

/// The decorations in force during a walk through a variable's type.
#[derive(Clone)]
struct Walk {
    io: Io,
    built_in: Option<(BuiltIn, u32)>,
    location: u32,
    component: u32,
    extra: bool,
    buffer: u32,
    stride: u32,
    offset: Option<u32>,
}

/// These are per-primitive whether or not they say so.
fn lists_corners(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT)
}

fn belongs_to_vertex(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::Position | BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
}

impl Walk {
    fn decorate(&mut self, module: &Module, id: u32, member: Option<u32>) -> Result<()> {
        let get = |decoration| module.member_decoration(id, member, decoration);
        if let Some(number) = get(Decoration::BuiltIn) {
            let Some(built_in) = BuiltIn::from_u32(number) else { refuse!("unknown built-in {number}") };
            self.built_in = Some((built_in, 0));
            self.io.per_primitive |= lists_corners(built_in);
        }
        self.io.per_primitive |= get(Decoration::PerPrimitiveEXT).is_some();
        self.io.flat |= get(Decoration::Flat).is_some() || self.io.per_primitive;
        self.io.no_perspective |= get(Decoration::NoPerspective).is_some();
        self.io.centroid |= get(Decoration::Centroid).is_some();
        self.io.per_sample |= get(Decoration::Sample).is_some();
        self.io.per_vertex |= get(Decoration::PerVertexKHR).is_some();
        self.extra |= get(Decoration::Patch).is_some() || get(Decoration::Index) == Some(1);
        self.offset = get(Decoration::Offset).or(self.offset);
        for (field, decoration) in [
            (&mut self.location, Decoration::Location),
            (&mut self.component, Decoration::Component),
            (&mut self.io.stream, Decoration::Stream),
            (&mut self.buffer, Decoration::XfbBuffer),
            (&mut self.stride, Decoration::XfbStride),
        ] {
            *field = get(decoration).unwrap_or(*field);
        }
        Ok(())
    }

    /// Whether a variable that is an array has an element for each vertex or primitive.
    fn is_arrayed(&self, module: &Module, element: u32, stage: ShaderStage, output: bool) -> bool {
        let members_are = |decoration| module.member_decoration(element, Some(0), decoration).is_some();
        let has_vertices = if output { stage.shares_outputs() } else { stage.has_arrayed_inputs() };
        let is_of_vertex = !self.extra && self.built_in.is_none_or(|(built_in, _)| belongs_to_vertex(built_in));
        match stage {
            ShaderStage::Mesh if output => true,
            ShaderStage::Fragment if !output => self.io.per_vertex || members_are(Decoration::PerVertexKHR),
            _ => has_vertices && is_of_vertex && !members_are(Decoration::Patch),
        }
    }

    /// The key of the next word, which is word `word` of a scalar or a vector.
    fn next_key(&mut self, word: u32) -> Key {
        let place = 4 * self.location + self.component + word;
        match &mut self.built_in {
            Some((built_in, next)) => Key::BuiltIn(*built_in, std::mem::replace(next, *next + 1)),
            None if self.extra => Key::Extra(place),
            None => Key::Location(place),
        }
    }

    fn next_capture(&mut self) -> Option<[u32; 3]> {
        let offset = self.offset?;
        self.offset = Some(offset.wrapping_add(4));
        Some([self.buffer, self.stride, offset])
    }

    fn visit_vector(&mut self, ty: &Type, words: &mut Vec<Io>) {
        let flat = self.io.flat || !ty.scalar.float;
        for word in 0..ty.words {
            words.push(Io {
                key: self.next_key(word),
                capture: self.next_capture(),
                scalar: ty.scalar,
                flat,
                ..self.io
            });
        }
        if self.built_in.is_none() {
            self.location += ty.words.div_ceil(4);
        }
    }

    fn visit(&mut self, module: &Module, types: &Types, id: u32, words: &mut Vec<Io>) -> Result<()> {
        let ty = types.get(id)?;
        if self.location >= MAX_LOCATIONS || self.component > 3 || !(1..=4 * MAX_LOCATIONS).contains(&ty.words) {
            refuse!("an input or output is empty, or lies beyond location {MAX_LOCATIONS}");
        }
        // What has a 64-bit number anywhere in it is captured from and to a multiple of 8 bytes.
        let align = |offset: u32| round_up(offset, ty.alignment.max(4));
        self.offset = self.offset.map(align);
        match ty.kind {
            Kind::Scalar | Kind::Vector { .. } | Kind::Pointer { .. } => self.visit_vector(ty, words),
            Kind::Matrix { element, count } | Kind::Array { element, count, .. } => {
                // The blocks of an array are captured in consecutive buffers.
                let blocks = module.decoration(element, Decoration::Block).is_some();
                for _ in 0..count {
                    self.visit(module, types, element, words)?;
                    self.buffer = self.buffer.wrapping_add(blocks.into());
                }
            }
            Kind::Struct(ref members) => {
                for (number, member) in members.iter().enumerate() {
                    let mut inner = self.clone();
                    inner.decorate(module, id, Some(number as u32))?;
                    inner.visit(module, types, member.ty, words)?;
                    self.location = inner.location;
                    self.offset = self.offset.and(inner.offset);
                }
            }
            _ => refuse!("%{id} cannot be the type of an input or output"),
        }
        self.offset = self.offset.map(align);
        Ok(())
    }
}

impl Interface {
    pub fn new(
        module: &Module,
        types: &Types,
        stage: ShaderStage,
        variable: u32,
        pointee: u32,
        output: bool,
    ) -> Result<Interface> {
        let io = Io::plain(Key::Location(0));
        let mut walk =
            Walk { io, built_in: None, location: 0, component: 0, extra: false, buffer: 0, stride: 0, offset: None };
        walk.decorate(module, variable, None)?;
        let element = match types.get(pointee)?.kind {
            Kind::Array { element, .. } if walk.is_arrayed(module, element, stage, output) => Some(element),
            _ => None,
        };
        let mut words = Vec::new();
        walk.visit(module, types, element.unwrap_or(pointee), &mut words)?;
        Ok(Interface { arrayed: element.is_some(), words })
    }
}
