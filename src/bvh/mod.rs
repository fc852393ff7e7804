//! The bytes of an acceleration structure, and the traversal of rays through them.
//!
//! A structure is a tree with eight children to a node and up to eight primitives to a leaf. One ray meets the eight at
//! once, a lane for each. The order in which a ray finds its candidates, and every bit of their arithmetic, follows from
//! the structure and that ray alone: not from the CPU, nor from the rays that travel with it.
//!
//! Words: a *link* names a node, a leaf or an instance. A *space* is a structure together with the ray in its
//! coordinates.

mod bounds;
mod layout;
mod query;
mod space;
mod stack;
mod traversal;
mod triangle;

pub use bounds::Bounds;
pub use layout::{Content, Header, Instance, LEAF_PADDING_WORDS, Leaf, Link, MAX_DEPTH, Node, Primitive, Tree, WIDTH};
pub use query::Query;
pub use space::passes_by;
pub use traversal::advance;
