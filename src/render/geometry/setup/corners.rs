//! For a fragment shader that reads barycentric coordinates, or the vertices of its primitive as they were.
//!
//! Set-up reorders, clips and outlines primitives, so each point that it makes of one gets a record of its own. That
//! holds the point's coordinates as ordinary varyings, and the offsets of the original records as flat ones.

use super::{Placed, Setup};
use crate::render::geometry::clip::Point;
use crate::render::rasterization::CornerWords;

impl Setup<'_> {
    /// `record` is that of a point of the primitive with these vertices.
    pub(super) fn write_corner_words(&mut self, words: &CornerWords, record: u32, point: &Point, vertices: &[u32]) {
        for corner in 0..3 {
            // A point or a line repeats its last vertex.
            let vertex = vertices[corner.min(vertices.len() - 1)];
            let weight = point.weights[corner];
            let weight_on_screen = weight * f64::from(self.placements[vertex as usize].clip[3]) / point.clip[3];
            let values = [
                (words.perspective[corner], (weight as f32).to_bits()),
                (words.linear[corner], (weight_on_screen as f32).to_bits()),
                (words.records[corner], self.record(vertex)),
            ];
            for (word, bits) in values {
                let Some(word) = word else { continue };
                self.bins.set(record, word, bits);
            }
        }
    }

    /// For a triangle that needs no clipping. `corners` start with the provoking vertex, and `vertices` are in order.
    #[inline(never)]
    pub(super) fn with_corner_words(
        &mut self,
        words: &CornerWords,
        corners: [Placed; 3],
        vertices: [u32; 3],
    ) -> [Placed; 3] {
        let rasterization = self.state.rasterization;
        let provoking = if rasterization.provoking_last { 2 } else { 0 };
        std::array::from_fn(|place| {
            let number = (provoking + place) % 3;
            let point = Point::vertex(number, self.placements[vertices[number] as usize].clip);
            let record = self.bins.duplicate(corners[place].record, rasterization.words.count);
            self.write_corner_words(words, record, &point, &vertices);
            Placed { record, ..corners[place] }
        })
    }
}
