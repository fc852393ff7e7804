//! Builds and updates acceleration structures. Their bytes follow from the input alone.
//!
//! A build has three steps: it gathers an *item* for each primitive, sorts the items into the *topology* of a tree, and
//! *fits* the tree's boxes to the primitives. An update is the last step alone. Inactive primitives keep their place in
//! the tree, so an update may bring them back.

mod fit;
mod group;
mod input;
mod items;
mod plane;
mod topology;

pub use input::{BuildRange, Geometry, Shapes, Triangles};

use super::memory::{Addresses, built_header, part};
use crate::bvh::{Content, Header, Node};
use crate::log::fault;
use crate::resource::{Span, acceleration};
use crate::schedule::Pool;
use fit::Fitter;
use group::Group;
use input::Reader;
use items::Item;
use topology::Grower;

pub const SCRATCH_ALIGNMENT: u32 = 8;
/// An update needs none, but applications make a buffer of this size, and a buffer cannot be empty.
pub const LEAST_SCRATCH_BYTES: u64 = 64;

#[derive(Clone)]
pub enum Ranges {
    Given(Vec<BuildRange>),
    /// They are read when the command executes.
    Indirect {
        address: u64,
        stride: u32,
    },
}

#[derive(Clone)]
pub struct Build {
    pub content: Content,
    pub geometries: Vec<Geometry>,
    pub ranges: Ranges,
    pub prefers_fast_build: bool,
    /// The structure to update, if this is an update.
    pub source: Option<Span>,
    pub destination: Span,
    pub scratch: u64,
    pub addresses: Addresses,
}

/// The bytes of a structure of at most so many primitives.
pub fn structure_bytes(content: Content, count: u64) -> u64 {
    Header::largest(content, count.min(u32::MAX.into()) as usize).bytes() as u64
}

pub fn scratch_bytes(count: u64) -> u64 {
    (count * size_of::<Item>() as u64).max(LEAST_SCRATCH_BYTES)
}

/// Runs the builds of one command, which may not depend on each other.
pub fn run(builds: &[Build], pool: &Pool) {
    pool.map(builds, |build| {
        if let Err(cause) = build.run(pool) {
            fault!("an acceleration structure is left empty: {cause}");
            write_empty(build.destination, build.content);
        }
    });
    acceleration::note_change();
}

/// Makes it a structure that no ray hits.
pub(super) fn write_empty(structure: Span, content: Content) {
    let header = Header::new(content, 0, 1);
    structure.write(0, if header.bytes() <= structure.len() { header } else { bytemuck::Zeroable::zeroed() });
    part(structure, header.leaf_bytes()).fill(&[0]);
    structure.write(header.node_bytes().start, Node::EMPTY);
}

impl Build {
    fn range(&self, geometry: usize) -> BuildRange {
        match self.ranges {
            Ranges::Given(ref ranges) => ranges[geometry],
            Ranges::Indirect { address, stride } => self.addresses.span(address, 0).read(geometry * stride as usize),
        }
    }

    fn run(&self, pool: &Pool) -> Result<(), String> {
        if self.geometries.iter().any(|geometry| geometry.shapes.content() != self.content) {
            return Err("its geometries are not all of one type that suits its level".into());
        }
        let read = |(number, geometry)| Reader::new(geometry, self.range(number), self.addresses);
        let readers = self.geometries.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
        match self.source {
            Some(source) => self.update(source, &readers, pool),
            None => self.build(&readers, pool),
        }
    }

    fn update(&self, source: Span, readers: &[Reader], pool: &Pool) -> Result<(), String> {
        let header = built_header(source).filter(|header| header.content() == Some(self.content));
        let header = header.ok_or("the source of its update has not been built, or from another type of geometry")?;
        self.check_room(&header)?;
        if source.address() != self.destination.address() {
            self.destination.copy_from(source.slice(0, header.bytes() as u64));
        }
        self.fit(&header, readers, None, pool)
    }

    fn build(&self, readers: &[Reader], pool: &Pool) -> Result<(), String> {
        let count: usize = readers.iter().map(|reader| reader.count as usize).sum();
        if count > Header::MAX_COUNT {
            return Err(format!("it has {count} primitives, and the most is {}", Header::MAX_COUNT));
        }
        self.check_room(&Header::new(self.content, count, 1))?;
        let scratch_bytes = scratch_bytes(count as u64);
        let built = self.addresses.lend(self.addresses.span(self.scratch, scratch_bytes), count, |items| {
            let spread = items::gather(readers, items, pool);
            let grower = Grower { content: self.content, is_hasty: self.prefers_fast_build, pool };
            let branches = grower.grow(Group { items, first: 0, spread });
            let header = Header::new(self.content, count, branches.len());
            self.check_room(&header)?;
            self.destination.write(0, header);
            part(self.destination, header.padding_bytes()).fill(&[0]);
            for (offset, branch) in header.node_bytes().step_by(size_of::<Node>()).zip(branches) {
                self.destination.write(offset, Node::new(branch));
            }
            self.fit(&header, readers, Some(items), pool)
        });
        built.ok_or_else(|| format!("its scratch address is not that of {scratch_bytes} aligned bytes of memory"))?
    }

    fn check_room(&self, header: &Header) -> Result<(), String> {
        let (needed, room) = (header.bytes(), self.destination.len());
        if needed > room {
            return Err(format!("its {} primitives need at least {needed} bytes, and it has {room}", header.count));
        }
        Ok(())
    }

    fn fit(&self, header: &Header, readers: &[Reader], sorted: Option<&[Item]>, pool: &Pool) -> Result<(), String> {
        let fitter =
            Fitter { content: self.content, readers, leaves: part(self.destination, header.leaf_bytes()), sorted };
        let nodes = part(self.destination, header.node_bytes());
        let fitted = self.addresses.lend(nodes, header.nodes as usize, |nodes| fitter.fit(nodes, pool));
        fitted.ok_or_else(|| "its offset is not aligned".into())
    }
}
