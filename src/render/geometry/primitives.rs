//! Primitives on their way from one stage to the next, and from the last to set-up.

use crate::abi::vertex::Placement;

/// Primitives as the numbers of their vertices.
#[derive(Default)]
pub struct Primitives {
    /// How many corners each has.
    pub corner_count: usize,
    pub corners: Vec<u32>,
    pub ids: Vec<u32>,
}

impl Primitives {
    pub fn reset(&mut self, corner_count: usize) {
        self.corner_count = corner_count;
        self.corners.clear();
        self.ids.clear();
    }
}

/// The vertices that a stage has written.
#[derive(Default)]
pub struct Vertices {
    /// Their records, unless it is the last stage.
    pub records: Vec<u32>,
    /// If it is: the byte offset in the bins of the first record, and where each vertex is on the screen.
    pub first_record: u32,
    pub placements: Vec<Placement>,
}

impl Vertices {
    /// For the last stage.
    pub fn batch<'a>(&'a self, primitives: &'a Primitives, has_strips: bool) -> PrimitiveBatch<'a> {
        PrimitiveBatch {
            primitives,
            first_record: self.first_record,
            placements: &self.placements,
            attributes: PrimitiveAttributes::default(),
            has_strips,
        }
    }
}

/// What a stage gives the next.
#[derive(Default)]
pub struct Shaded {
    pub vertices: Vertices,
    pub primitives: Primitives,
}

/// A word of the records that has a value for each primitive.
#[derive(Clone, Copy)]
pub struct AttributeRow {
    /// Its place in a record.
    pub word: usize,
    /// Where in `PrimitiveAttributes::words` its values start. They are found by the primitives' ids.
    pub start: usize,
}

/// The per-primitive outputs of a mesh. They stand in for the flat varyings of the provoking vertex.
#[derive(Clone, Copy, Default)]
pub struct PrimitiveAttributes<'a> {
    pub rows: &'a [AttributeRow],
    pub words: &'a [u32],
}

impl PrimitiveAttributes<'_> {
    #[inline]
    pub fn value(&self, row: &AttributeRow, id: u32) -> u32 {
        self.words[row.start + id as usize]
    }
}

/// All that set-up and transform feedback get from the last stage, whichever that is.
pub struct PrimitiveBatch<'a> {
    pub primitives: &'a Primitives,
    /// The byte offset in the bins of the first vertex's record. The others follow it.
    pub first_record: u32,
    /// One for each vertex.
    pub placements: &'a [Placement],
    pub attributes: PrimitiveAttributes<'a>,
    /// Whether a line that starts at the vertex where the last one ended goes on with its stipple pattern.
    pub has_strips: bool,
}
