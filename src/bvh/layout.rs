//! The bytes of a structure: a header, the leaves, and the nodes with the root first. They hold no address of their
//! own, so a copy of them is the same structure. Any change here is a new version of the serialized format.

use super::Bounds;
use crate::abi::ray::InstanceFacts;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// The most children of a node, and the most primitives of a leaf.
pub const WIDTH: usize = 8;
/// The most levels of nodes. It bounds a ray's stack.
pub const MAX_DEPTH: usize = 16;
/// After the last leaf. Any row of a leaf is read with `WIDTH` lanes, through a window of the largest leaf's size.
pub const LEAF_PADDING_WORDS: usize = Content::Triangles.words() * WIDTH;

const MAGIC: [u8; 8] = *b"vkilnAS1";
const CACHE_LINE: usize = 64;
const ROW_BYTES: usize = size_of::<[f32; WIDTH]>();

#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::FromRepr)]
#[repr(u32)]
pub enum Content {
    Triangles,
    Boxes,
    Instances,
}

impl Content {
    /// Of each primitive or instance.
    pub const fn words(self) -> usize {
        match self {
            Content::Triangles => Leaf::FIRST_COORDINATE_ROW + 3 * 3,
            Content::Boxes => Leaf::FIRST_COORDINATE_ROW + 2 * 3,
            Content::Instances => size_of::<Instance>() / 4,
        }
    }

    /// The most that one link stands for.
    pub const fn leaf_size(self) -> usize {
        if matches!(self, Content::Instances) { 1 } else { WIDTH }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    magic: [u8; 8],
    content: u32,
    /// Of primitives or instances, the inactive ones too.
    pub count: u32,
    pub nodes: u32,
    unused: [u32; 11],
}

impl Header {
    /// The most primitives that links can tell apart.
    pub const MAX_COUNT: usize = 1 << 28;

    pub fn new(content: Content, count: usize, nodes: usize) -> Header {
        Header { magic: MAGIC, content: content as u32, count: count as u32, nodes: nodes as u32, unused: [0; 11] }
    }

    /// With room for the nodes of any tree over so many primitives.
    ///
    /// A node that has a node for a child is full, and any other has more primitives than one leaf takes. So every node
    /// accounts for at least seven primitives, or with one instance to a leaf, four nodes for at least seven.
    pub fn largest(content: Content, count: usize) -> Header {
        let nodes_for_seven = if content == Content::Instances { 4 } else { 1 };
        Header::new(content, count, nodes_for_seven * count / 7 + 1)
    }

    /// Nothing, if these bytes are not the header of a structure.
    #[inline]
    pub fn content(&self) -> Option<Content> {
        Content::from_repr(self.content).filter(|_| self.magic == MAGIC && self.nodes > 0)
    }

    /// Where the leaves or the instances lie, in bytes.
    #[inline]
    pub fn leaf_bytes(&self) -> Range<usize> {
        let words = self.content().map_or(0, Content::words) * self.count as usize + LEAF_PADDING_WORDS;
        size_of::<Header>()..size_of::<Header>() + (4 * words).next_multiple_of(CACHE_LINE)
    }

    /// The end of `leaf_bytes`, which no leaf has.
    pub fn padding_bytes(&self) -> Range<usize> {
        let leaves = self.leaf_bytes();
        leaves.start + 4 * self.content().map_or(0, Content::words) * self.count as usize..leaves.end
    }

    #[inline]
    pub fn node_bytes(&self) -> Range<usize> {
        let start = self.leaf_bytes().end;
        start..start + size_of::<Node>() * self.nodes as usize
    }

    /// Of the whole structure.
    pub fn bytes(&self) -> usize {
        self.node_bytes().end
    }
}

/// A child of a node. Its top three bits are its tag.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Link(pub(super) u32);

impl Link {
    const TAG_SHIFT: u32 = 29;
    /// A node of a bottom-level structure has the tag 0.
    const TOP_NODE: u32 = 1;
    const INSTANCE: u32 = 2;
    const NOTHING: u32 = 3;
    /// A leaf needs the tag's two lower bits, so it has this one or any above.
    const LEAF: u32 = 4;
    const COUNT_BITS: u32 = WIDTH.ilog2();

    /// A child that a node does not have, and the end of a traversal.
    pub const NONE: Link = Link(Link::NOTHING << Link::TAG_SHIFT);

    pub fn node(content: Content, index: usize) -> Link {
        let tag = if content == Content::Instances { Link::TOP_NODE } else { 0 };
        Link(tag << Link::TAG_SHIFT | index as u32)
    }

    /// To one instance, or to 1 to `WIDTH` primitives.
    pub fn leaf(content: Content, places: Range<usize>) -> Link {
        let first = places.start as u32;
        match content {
            Content::Instances => Link(Link::INSTANCE << Link::TAG_SHIFT | first),
            _ => Link(Link::LEAF << Link::TAG_SHIFT | first << Link::COUNT_BITS | (places.len() as u32 - 1)),
        }
    }

    #[inline]
    pub(super) fn tag(self) -> usize {
        (self.0 >> Link::TAG_SHIFT) as usize
    }

    /// Of a node or an instance.
    #[inline]
    pub(super) fn index(self) -> usize {
        (self.0 & ((1 << Link::TAG_SHIFT) - 1)) as usize
    }

    /// Of a leaf's primitives.
    #[inline]
    pub(super) fn primitives(self) -> Range<usize> {
        let first = ((self.0 ^ Link::LEAF << Link::TAG_SHIFT) >> Link::COUNT_BITS) as usize;
        first..first + self.0 as usize % WIDTH + 1
    }

    pub fn as_node(self) -> Option<usize> {
        (self.tag() as u32 <= Link::TOP_NODE).then(|| self.index())
    }

    /// The places of its primitives, or of its instance.
    pub fn as_leaf(self) -> Option<Range<usize>> {
        match self.tag() as u32 {
            Link::INSTANCE => Some(self.index()..self.index() + 1),
            Link::LEAF.. => Some(self.primitives()),
            _ => None,
        }
    }

    /// The same child, once all nodes have moved back by so many places.
    pub fn moved(self, places: usize) -> Link {
        if self.as_node().is_some() { Link(self.0 + places as u32) } else { self }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// For each axis, the children's lower and upper bounds.
    pub(super) planes: [[[f32; WIDTH]; 2]; 3],
    /// A child that is a node comes later in the structure than its parent.
    pub children: [Link; WIDTH],
    /// It makes a node four whole cache lines.
    unused: [u32; WIDTH],
}

impl Node {
    pub const EMPTY: Node = Node {
        planes: [[[f32::INFINITY; WIDTH], [f32::NEG_INFINITY; WIDTH]]; 3],
        children: [Link::NONE; WIDTH],
        unused: [0; WIDTH],
    };

    /// With empty boxes.
    pub fn new(children: [Link; WIDTH]) -> Node {
        Node { children, ..Node::EMPTY }
    }

    /// Where the lower (0) or the upper (1) bounds along an axis start, in bytes.
    pub(super) const fn row_of(axis: usize, side: usize) -> u8 {
        ((2 * axis + side) * ROW_BYTES) as u8
    }

    pub(super) fn side_of(row: u8) -> usize {
        usize::from(row) / ROW_BYTES % 2
    }

    /// Every row that a byte can name lies inside the node, so this needs no check.
    #[inline(always)]
    pub(super) fn row(&self, row: u8) -> &[f32; WIDTH] {
        &bytemuck::cast_ref::<Node, [[f32; WIDTH]; 8]>(self)[usize::from(row) / ROW_BYTES]
    }

    pub fn child_bounds(&self, child: usize) -> Bounds {
        let corner = |side: usize| Bounds::at(self.planes.map(|axis| axis[side][child])).lower;
        Bounds { lower: corner(0), upper: corner(1) }
    }

    pub fn set_child_bounds(&mut self, child: usize, bounds: Bounds) {
        for (axis, planes) in self.planes.iter_mut().enumerate() {
            planes[0][child] = bounds.lower.to_array()[axis];
            planes[1][child] = bounds.upper.to_array()[axis];
        }
    }

    pub fn bounds(&self) -> Bounds {
        (0..WIDTH).map(|child| self.child_bounds(child)).fold(Bounds::EMPTY, Bounds::union)
    }
}

/// Which of a build's primitives or instances something is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Primitive {
    pub geometry: u32,
    pub index: u32,
}

/// A leaf is *rows* of a word for each of its primitives. It has no gaps, so its place follows from its first primitive.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    /// It reaches past the leaf's end.
    window: &'a [u32; LEAF_PADDING_WORDS],
    count: usize,
}

impl<'a> Leaf<'a> {
    pub const INDEX_ROW: usize = 0;
    /// The geometry's index, and `OPAQUE`.
    pub const GEOMETRY_ROW: usize = 1;
    pub const OPAQUE: u32 = 1 << 31;
    /// From here on: x, y and z of each vertex, or of the lower and the upper corner.
    pub const FIRST_COORDINATE_ROW: usize = 2;

    #[inline]
    pub(super) fn at(words: &'a [u32], content: Content, link: Link) -> Option<Leaf<'a>> {
        let places = link.primitives();
        let window = words.get(places.start * content.words()..)?.first_chunk()?;
        Some(Leaf { window, count: link.0 as usize % WIDTH + 1 })
    }

    /// A bit for each lane that has a primitive.
    #[inline]
    pub(super) fn lanes(self) -> u32 {
        (1 << self.count) - 1
    }

    #[inline]
    pub(super) fn word(self, row: usize, lane: usize) -> u32 {
        self.window[row * self.count + lane]
    }

    #[inline]
    pub(super) fn coordinates(self, point: usize, axis: usize) -> &'a [f32; WIDTH] {
        let row = Leaf::FIRST_COORDINATE_ROW + 3 * point + axis;
        bytemuck::cast_ref::<[u32; WIDTH], _>(
            self.window[row * self.count..].first_chunk().expect("it is in the window"),
        )
    }

    #[inline]
    pub(super) fn point(self, point: usize, lane: usize) -> [f32; 3] {
        std::array::from_fn(|axis| f32::from_bits(self.word(Leaf::FIRST_COORDINATE_ROW + 3 * point + axis, lane)))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    pub facts: InstanceFacts,
    pub mask: u16,
    /// `VkGeometryInstanceFlagsKHR`.
    pub flags: u16,
    /// The address of its bottom-level structure, or 0 if it is inactive.
    pub structure: u64,
    /// How the application named that structure: by its address, or on the host by its handle.
    pub reference: u64,
}

impl Instance {
    pub const INACTIVE: Instance = {
        let zeros = [[0.0; 3]; 4];
        let facts =
            InstanceFacts { object_to_world: zeros, world_to_object: zeros, id: 0, custom_index: 0, record_offset: 0 };
        Instance { facts, mask: 0, flags: 0, structure: 0, reference: 0 }
    };
}

/// A structure that has been built.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub content: Content,
    pub leaves: &'a [u32],
    pub nodes: &'a [Node],
}

impl<'a> Tree<'a> {
    /// Nothing, if the address is null or no structure has been built there.
    ///
    /// # Safety
    /// The address is 0, or that of an acceleration structure that is neither changed nor destroyed while this is used.
    #[inline]
    pub unsafe fn at(address: u64) -> Option<Tree<'a>> {
        let start = std::ptr::with_exposed_provenance::<u8>(address as usize);
        if start.is_null() || !start.cast::<Instance>().is_aligned() {
            return None;
        }
        // SAFETY: a structure starts with a header, and is as long as a valid header says. Any bytes are words and nodes.
        unsafe {
            let header = &*start.cast::<Header>();
            let content = header.content()?;
            let leaves = header.leaf_bytes();
            Some(Tree {
                content,
                leaves: std::slice::from_raw_parts(start.add(leaves.start).cast(), leaves.len() / 4),
                nodes: std::slice::from_raw_parts(start.add(leaves.end).cast(), header.nodes as usize),
            })
        }
    }

    /// Starts to load a node, or as much of a leaf of triangles. For any other link it loads something of no use.
    #[inline(always)]
    pub(super) fn prefetch(&self, link: Link) {
        let node = self.nodes.as_ptr().wrapping_add(link.index()).cast::<u8>();
        let leaf = self.leaves.as_ptr().wrapping_add(link.primitives().start * Content::Triangles.words()).cast();
        let start = std::hint::select_unpredictable(link.tag() as u32 >= Link::LEAF, leaf, node);
        for offset in (0..size_of::<Node>()).step_by(CACHE_LINE) {
            crate::os::cpu::prefetch(start.wrapping_add(offset));
        }
    }

    /// Of a top-level structure. The padding behind them reads as a few more, which are inactive.
    pub fn instances(self) -> impl Iterator<Item = &'a Instance> {
        (0..).map_while(move |place| self.instance(place))
    }

    #[inline]
    pub fn instance(self, place: usize) -> Option<&'a Instance> {
        const WORDS: usize = Content::Instances.words();
        bytemuck::try_cast_ref(self.leaves.get(place * WORDS..)?.first_chunk::<WORDS>()?).ok()
    }
}
