//! Writes the primitives into the leaves of a tree, and fits the nodes' boxes around them. This is the second half of a
//! build, and all of an update.

use super::input::{Reader, ShapeReader};
use super::items::Item;
use crate::bvh::{Bounds, Content, Instance, LEAF_PADDING_WORDS, Leaf, Node, Primitive, WIDTH};
use crate::resource::Span;
use crate::schedule::Pool;
use std::ops::Range;

const NODES_AT_A_TIME: usize = 128;

pub struct Fitter<'a> {
    pub content: Content,
    pub readers: &'a [Reader],
    pub leaves: Span,
    /// Which primitive goes where. In an update the leaves say that themselves.
    pub sorted: Option<&'a [Item]>,
}

impl Fitter<'_> {
    pub fn fit(&self, nodes: &mut [Node], pool: &Pool) {
        pool.map(nodes.chunks_mut(NODES_AT_A_TIME), |nodes| {
            for node in nodes {
                self.fit_leaves(node);
            }
        });
        for parent in (0..nodes.len()).rev() {
            for child in 0..WIDTH {
                if let Some(node) = nodes[parent].children[child].as_node().and_then(|index| nodes.get(index)) {
                    let bounds = node.bounds();
                    nodes[parent].set_child_bounds(child, bounds);
                }
            }
        }
    }

    fn fit_leaves(&self, node: &mut Node) {
        for child in 0..WIDTH {
            let bounds = match node.children[child].as_leaf() {
                Some(places) if self.content == Content::Instances => self.write_instance(places.start),
                Some(places) => self.write_leaf(places),
                None => Bounds::EMPTY,
            };
            node.set_child_bounds(child, bounds.padded());
        }
    }

    /// An update that has fewer primitives than its build had is faulty. The missing ones become inactive.
    #[inline(always)]
    fn reader(&self, primitive: Primitive) -> Option<&Reader> {
        self.readers.get(primitive.geometry as usize).filter(|reader| primitive.index < reader.count)
    }

    fn write_instance(&self, place: usize) -> Bounds {
        let offset = place * size_of::<Instance>();
        let index = match self.sorted {
            Some(items) => items[place].primitive().index,
            None => self.leaves.read::<Instance>(offset).facts.id,
        };
        let (mut instance, bounds) = match self.reader(Primitive { geometry: 0, index }).map(|reader| &reader.shapes) {
            Some(ShapeReader::Instances(instances)) => instances.instance(index),
            _ => (Instance::INACTIVE, Bounds::EMPTY),
        };
        instance.facts.id = index;
        self.leaves.write(offset, instance);
        bounds
    }

    fn write_leaf(&self, places: Range<usize>) -> Bounds {
        let count = places.len().min(WIDTH);
        let primitive_bytes = 4 * self.content.words();
        let leaf = self.leaves.slice((places.start * primitive_bytes) as u64, (count * primitive_bytes) as u64);
        let mut words = [0; LEAF_PADDING_WORDS];
        let mut bounds = Bounds::EMPTY;
        for lane in 0..count {
            let word = |row: usize| row * count + lane;
            let primitive = match self.sorted {
                Some(items) => items[places.start + lane].primitive(),
                None => Primitive {
                    geometry: leaf.read::<u32>(4 * word(Leaf::GEOMETRY_ROW)) & !Leaf::OPAQUE,
                    index: leaf.read(4 * word(Leaf::INDEX_ROW)),
                },
            };
            let reader = self.reader(primitive);
            let opaque = if reader.is_some_and(|reader| reader.is_opaque) { Leaf::OPAQUE } else { 0 };
            words[word(Leaf::INDEX_ROW)] = primitive.index;
            words[word(Leaf::GEOMETRY_ROW)] = primitive.geometry | opaque;
            let (points, own_bounds) = self.points(reader, primitive.index);
            for (row, coordinate) in (Leaf::FIRST_COORDINATE_ROW..).zip(points.as_flattened()) {
                words[word(row)] = coordinate.to_bits();
            }
            bounds = bounds.union(own_bounds);
        }
        leaf.write_bytes(bytemuck::bytes_of(&words));
        bounds
    }

    /// A triangle's vertices, or a box's two corners and a third point that is not kept.
    #[inline(always)]
    fn points(&self, reader: Option<&Reader>, index: u32) -> ([[f32; 3]; 3], Bounds) {
        let shapes = reader.map(|reader| &reader.shapes);
        if self.content == Content::Boxes {
            let bounds = if let Some(ShapeReader::Boxes(boxes)) = shapes { boxes.bounds(index) } else { Bounds::EMPTY };
            let [lower, upper] = bounds.padded().corners();
            return ([lower, upper, upper], bounds);
        }
        if let Some(ShapeReader::Triangles(triangles)) = shapes {
            let vertices = triangles.vertices(index);
            let bounds = Bounds::around(vertices);
            if !bounds.is_empty() {
                return (vertices, bounds);
            }
        }
        ([[f32::NAN; 3]; 3], Bounds::EMPTY)
    }
}
