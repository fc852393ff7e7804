//! One ray's traversal, a step at a time, by the rules of the specification's chapter "Ray Traversal".

use super::layout::{Content, Instance, Leaf, Link, Node, Tree};
use super::space::Space;
use super::stack::Stack;
use super::triangle::{Crossing, Shear};
use crate::abi::ray::{Hit, QUERY_BYTES, QueryFacts, Ray};
use crate::os::eight::Eight;
use ash::vk::GeometryInstanceFlagsKHR as InstanceFlags;
use rspirv::spirv::RayFlags;
use std::mem::MaybeUninit;

/// The places of the two spaces are the tags of their nodes' links.
const OBJECT: usize = 0;
const WORLD: usize = 1;

/// The state of a ray query or of a traced ray. Routines read its start.
#[repr(C, align(64))]
pub struct Query<'a> {
    pub facts: QueryFacts,
    /// What it visits next. While a shader judges a candidate, this is still the candidate's leaf.
    pub(super) next: Link,
    /// A bit for each primitive of that leaf that has been dealt with.
    visited: u8,
    /// The ray's flags and its pipeline's.
    flags: u16,
    spaces: [Space<'a>; 2],
    /// The one that `OBJECT` is the space of.
    instance: &'a Instance,
    shear: Shear,
    stack: Stack,
}

const _: () = assert!(size_of::<Query>() == QUERY_BYTES);

const NO_TREE: Tree = Tree { content: Content::Instances, leaves: &[], nodes: &[] };
const NO_SPACE: Space =
    Space { tree: NO_TREE, origin: [0.0; 4], direction: [0.0; 4], reciprocal: [0.0; 4], sides: [[0; 2]; 3] };
const NO_INSTANCE: &Instance = &Instance::INACTIVE;

fn has_flag(instance: &Instance, flag: InstanceFlags) -> bool {
    u32::from(instance.flags) & flag.as_raw() != 0
}

fn first_three([x, y, z, _]: [f32; 4]) -> [f32; 3] {
    [x, y, z]
}

impl<'a> Query<'a> {
    /// One that has ended without a hit.
    pub fn idle() -> Query<'a> {
        Query {
            facts: QueryFacts::default(),
            next: Link::NONE,
            visited: 0,
            flags: 0,
            spaces: [NO_SPACE; 2],
            instance: NO_INSTANCE,
            shear: Shear::default(),
            stack: Stack::EMPTY,
        }
    }

    /// Makes a query of memory that has held anything else, without the cost of writing all of it. `start` comes next.
    ///
    /// # Safety
    /// Every byte of `room` has been written before.
    #[inline]
    pub unsafe fn occupy(room: &'a mut MaybeUninit<Query<'a>>) -> &'a mut Query<'a> {
        let query = room.as_mut_ptr();
        // SAFETY: these are the only fields for which not all bytes are valid.
        unsafe {
            (&raw mut (*query).spaces[OBJECT].tree).write(NO_TREE);
            (&raw mut (*query).spaces[WORLD].tree).write(NO_TREE);
            (&raw mut (*query).instance).write(NO_INSTANCE);
            &mut *query
        }
    }

    /// # Safety
    /// The ray's structure, and those of its instances, are as `Tree::at` needs them for as long as the query is used.
    #[inline(always)]
    pub unsafe fn start(&mut self, ray: Ray) {
        // SAFETY: the caller answers for the structure.
        unsafe { self.start_in(Tree::at(ray.structure), ray) }
    }

    /// # Safety
    /// As for `start`. `tree` is what `Tree::at` gives for the ray's structure.
    #[inline(always)]
    pub unsafe fn start_in(&mut self, tree: Option<Tree<'a>>, ray: Ray) {
        self.facts.ray = ray;
        self.flags = ray.flags as u16;
        self.facts.candidate.shape = Hit::NONE;
        self.facts.committed.shape = Hit::NONE;
        self.visited = 0;
        self.next = Link::NONE;
        self.stack.clear();
        if let Some(tree) = tree
            && tree.content == Content::Instances
            && ray.t_min <= ray.t_max
            && let Some(world) = Space::world(tree, ray.origin, ray.direction)
        {
            self.spaces[WORLD] = world;
            self.next = Link::node(Content::Instances, 0);
        }
    }

    /// Has the ray behave as if it had these flags too. Shaders do not see them.
    pub fn add_flags(&mut self, flags: u32) {
        self.flags |= flags as u16;
    }

    /// After `advance`: whether it waits at a candidate, and has not ended.
    pub fn has_candidate(&self) -> bool {
        self.next != Link::NONE
    }

    pub fn terminate(&mut self) {
        self.next = Link::NONE;
    }

    /// Commits the candidate if it is a triangle.
    pub fn confirm(&mut self) {
        if self.facts.candidate.shape == Hit::TRIANGLE {
            self.facts.committed = self.facts.candidate;
            self.end_at(self.facts.committed.t);
        }
    }

    /// Whether a hit at this distance could be committed.
    pub fn reaches(&self, t: f32) -> bool {
        (self.facts.ray.t_min..=self.facts.ray.t_max).contains(&t)
    }

    /// Commits a hit that a shader has found in the candidate, if that is a box.
    pub fn generate(&mut self, t: f32) {
        if self.facts.candidate.shape == Hit::BOX && self.reaches(t) {
            self.facts.committed = Hit { t, ..self.facts.candidate };
            self.end_at(t);
        }
    }

    #[inline(always)]
    pub fn has(&self, flags: RayFlags) -> bool {
        u32::from(self.flags) & flags.bits() != 0
    }

    /// Shortens the ray to a hit that has been committed.
    #[inline(always)]
    fn end_at(&mut self, t: f32) {
        self.facts.ray.t_max = t;
        if self.has(RayFlags::TERMINATE_ON_FIRST_HIT_KHR) {
            self.terminate();
        } else {
            self.stack.drop_beyond(t);
        }
    }

    #[inline(always)]
    fn go_on(&mut self) -> Link {
        self.next = self.stack.pop();
        self.next
    }

    #[inline(always)]
    fn leave_leaf(&mut self) -> Link {
        self.visited = 0;
        self.go_on()
    }

    /// Like the other visits, this returns what `advance` does next with the ray. That is nothing at a candidate.
    #[inline(always)]
    pub(super) fn visit_node<V: Eight>(&mut self) -> Link {
        let space = &self.spaces[self.next.tag() % 2];
        let Some(node) = space.tree.nodes.get(self.next.index()) else { return self.go_on() };
        let ray = &self.facts.ray;
        let entries = space.meet_boxes::<V>(|_, row| node.row(row), ray.t_min..=ray.t_max);
        let met = entries.is_met.sort(bytemuck::cast_ref(&node.children), entries.distances);
        self.next = self.stack.push_and_pop(met);
        // The other rays take their turns while it comes.
        self.spaces[OBJECT].tree.prefetch(self.next);
        self.next
    }

    #[inline(always)]
    fn skips(&self, content: Content) -> bool {
        match content {
            Content::Triangles => self.has(RayFlags::SKIP_TRIANGLES_KHR),
            Content::Boxes => self.has(RayFlags::SKIP_AAB_BS_KHR),
            Content::Instances => true,
        }
    }

    #[inline(always)]
    pub(super) fn visit_instance(&mut self) -> Link {
        let world = &self.spaces[WORLD];
        if let Some(instance) = world.tree.instance(self.next.index())
            && u32::from(instance.mask) & self.facts.ray.cull_mask != 0
            // SAFETY: the caller of `start` answers for the instances' structures.
            && let Some(tree) = unsafe { Tree::at(instance.structure) }
            && !self.skips(tree.content)
            && let Some(object) = world.enter(tree, &instance.facts.world_to_object)
        {
            self.spaces[OBJECT] = object;
            self.shear = Shear::new(&self.spaces[OBJECT]);
            self.instance = instance;
            self.next = Link::node(tree.content, 0);
            return self.next;
        }
        self.go_on()
    }

    #[inline(always)]
    pub(super) fn visit_leaf<V: Eight>(&mut self) -> Link {
        let tree = self.spaces[OBJECT].tree;
        match Leaf::at(tree.leaves, tree.content, self.next) {
            Some(leaf) if tree.content == Content::Triangles => self.visit_triangles::<V>(leaf),
            Some(leaf) => self.visit_boxes::<V>(leaf),
            None => self.leave_leaf(),
        }
    }

    /// Takes the nearest triangle that the ray has not dealt with.
    #[inline(always)]
    fn visit_triangles<V: Eight>(&mut self, leaf: Leaf) -> Link {
        let sheared = self.shear.apply::<V>(leaf);
        let mut lanes = sheared.near_line() & leaf.lanes() & !u32::from(self.visited);
        let mut nearest = None;
        let mut t_max = self.facts.ray.t_max;
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            if let Some(crossing) = sheared.crossing(&self.shear, lane, || self.is_opaque(leaf, lane))
                && (self.facts.ray.t_min < crossing.t) & (crossing.t < t_max)
                && !self.culls_face(crossing)
                && !self.culls_opacity(leaf, lane)
            {
                t_max = crossing.t;
                nearest = Some((lane, crossing));
            }
        }
        let Some((lane, crossing)) = nearest else { return self.leave_leaf() };
        let hit = Hit {
            shape: Hit::TRIANGLE,
            t: crossing.t,
            barycentrics: crossing.barycentrics,
            kind: if self.is_front(crossing) { Hit::FRONT_FACING } else { Hit::BACK_FACING },
            positions: [leaf.point(0, lane), leaf.point(1, lane), leaf.point(2, lane)],
            ..self.describe(leaf, lane)
        };
        if hit.is_opaque == 0 {
            return self.offer(hit, lane);
        }
        self.facts.committed = hit;
        self.end_at(hit.t);
        if self.has_candidate() { self.leave_leaf() } else { Link::NONE }
    }

    /// Takes the nearest box that the ray has not dealt with.
    #[inline(always)]
    fn visit_boxes<V: Eight>(&mut self, leaf: Leaf) -> Link {
        let range = self.facts.ray.t_min..=self.facts.ray.t_max;
        let entries =
            self.spaces[OBJECT].meet_boxes::<V>(|axis, row| leaf.coordinates(Node::side_of(row), axis), range);
        let lanes = entries.is_met.bits() & leaf.lanes() & !u32::from(self.visited);
        let distances = entries.distances.to_array();
        let nearest = (0..distances.len())
            .filter(|&lane| lanes >> lane & 1 != 0 && !self.culls_opacity(leaf, lane))
            .min_by(|&one, &other| distances[one].total_cmp(&distances[other]));
        match nearest {
            Some(lane) => self.offer(Hit { shape: Hit::BOX, ..self.describe(leaf, lane) }, lane),
            None => self.leave_leaf(),
        }
    }

    /// Stops at a candidate for a shader to judge.
    #[inline(always)]
    fn offer(&mut self, candidate: Hit, lane: usize) -> Link {
        self.facts.candidate = candidate;
        self.visited |= 1 << lane;
        Link::NONE
    }

    /// What a triangle and a box have in common.
    #[inline(always)]
    fn describe(&self, leaf: Leaf, lane: usize) -> Hit {
        Hit {
            primitive: leaf.word(Leaf::INDEX_ROW, lane),
            geometry: leaf.word(Leaf::GEOMETRY_ROW, lane) & !Leaf::OPAQUE,
            is_opaque: self.is_opaque(leaf, lane).into(),
            object_origin: first_three(self.spaces[OBJECT].origin),
            object_direction: first_three(self.spaces[OBJECT].direction),
            instance: self.instance.facts,
            ..Hit::default()
        }
    }

    #[inline(always)]
    fn is_front(&self, crossing: Crossing) -> bool {
        crossing.is_front != has_flag(self.instance, InstanceFlags::TRIANGLE_FLIP_FACING)
    }

    #[inline(always)]
    fn culls_face(&self, crossing: Crossing) -> bool {
        let (front, back) = (RayFlags::CULL_FRONT_FACING_TRIANGLES_KHR, RayFlags::CULL_BACK_FACING_TRIANGLES_KHR);
        self.has(front | back)
            && !has_flag(self.instance, InstanceFlags::TRIANGLE_FACING_CULL_DISABLE)
            && self.has(if self.is_front(crossing) { front } else { back })
    }

    /// The ray's word counts before the instance's, and that before the geometry's.
    #[inline(always)]
    fn is_opaque(&self, leaf: Leaf, lane: usize) -> bool {
        if self.has(RayFlags::OPAQUE_KHR | RayFlags::NO_OPAQUE_KHR) {
            return self.has(RayFlags::OPAQUE_KHR);
        }
        if has_flag(self.instance, InstanceFlags::FORCE_OPAQUE | InstanceFlags::FORCE_NO_OPAQUE) {
            return has_flag(self.instance, InstanceFlags::FORCE_OPAQUE);
        }
        leaf.word(Leaf::GEOMETRY_ROW, lane) & Leaf::OPAQUE != 0
    }

    #[inline(always)]
    fn culls_opacity(&self, leaf: Leaf, lane: usize) -> bool {
        let (opaque, others) = (RayFlags::CULL_OPAQUE_KHR, RayFlags::CULL_NO_OPAQUE_KHR);
        self.has(opaque | others) && self.has(if self.is_opaque(leaf, lane) { opaque } else { others })
    }
}
