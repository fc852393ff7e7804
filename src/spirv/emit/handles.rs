//! Images and samplers as values.
//!
//! A *handle* is four words: the indices of an image and of a sampler in their resources, and a *tag* for each, which
//! is one more than the number of the resource. Usually the emitter knows the resources, and never looks at the tags.
//! A handle that has *escaped*, through a variable, a composite, a phi or a select, is told by its tags at run time.

use super::object::{handle_words, tag};
use super::{Emitter, Object, Place, Words};
use crate::ir::{Bool, Int, Label, Value, Var, Word};
use crate::spirv::types::{HANDLE_WORDS, Kind};
use crate::spirv::{Descriptor, ResourceKind, Result, refuse};

impl Emitter<'_> {
    /// Notes that an object is about to lose its place.
    pub fn note_escape(&self, place: Place) {
        let resources = match place {
            Place::Descriptors(resource) => [Some(resource), None],
            Place::Handle { image, sampler } => [image, sampler],
            _ => return,
        };
        self.escaped.borrow_mut().extend(resources.into_iter().flatten());
    }

    /// Loads a handle, or an array of them.
    pub fn load_handles(&self, first: Descriptor, ty: u32) -> Result<Object> {
        if self.shader.resources[first.resource].kind == ResourceKind::AccelerationStructure {
            return self.load_structures(first, ty);
        }
        if let Kind::Array { .. } = self.ty(ty)?.kind {
            self.note_escape(Place::Descriptors(first.resource));
            let elements = 0..self.shader.words_of(ty)? as u32 / HANDLE_WORDS;
            return Ok(elements.flat_map(|at| handle_words(Descriptor { index: first.index + at, ..first })).collect());
        }
        let kind = self.shader.resources[first.resource].kind;
        let image = (kind != ResourceKind::Sampler).then_some(first.resource);
        let sampler = (kind != ResourceKind::Image).then_some(first.resource);
        Ok(Object { words: handle_words(first), place: Place::Handle { image, sampler } })
    }

    /// `OpSampledImage`.
    pub fn combine_handles(&self, image: u32, sampler: u32) -> Result<Object> {
        let objects = [self.object(image)?, self.object(sampler)?];
        let (&[image_index, _, image_tag, _], &[_, sampler_index, _, sampler_tag]) =
            (&objects[0].words[..], &objects[1].words[..])
        else {
            refuse!("%{image} is not an image, or %{sampler} is not a sampler")
        };
        let words = Words::from_slice(&[image_index, sampler_index, image_tag, sampler_tag]);
        if let [Place::Handle { image, .. }, Place::Handle { sampler, .. }] = objects.each_ref().map(|it| it.place) {
            return Ok(Object { words, place: Place::Handle { image, sampler } });
        }
        for object in objects {
            self.note_escape(object.place);
        }
        Ok(Object::value(words))
    }

    /// The resources that a tag may name, each with the lanes in which it does.
    fn named_by(&self, word: Value, is_fit: impl Fn(usize, ResourceKind) -> bool) -> Vec<(usize, Bool)> {
        let escaped = self.escaped.borrow();
        let fitting = escaped.iter().filter(|&&resource| is_fit(resource, self.shader.resources[resource].kind));
        let named = fitting.map(|&resource| (resource, Int(word).eq(Int(tag(resource)))));
        named.filter(|(_, lanes)| lanes.constant() != Some(0)).collect()
    }

    /// Runs `access` on the image of a handle, and if it `filters` on the sampler too. It gives `count` words.
    pub fn with_descriptors(
        &mut self,
        handle: &Object,
        filters: bool,
        count: usize,
        mut access: impl FnMut(&mut Self, Descriptor, Option<Descriptor>) -> Result<Words>,
    ) -> Result<Words> {
        let &[image_index, sampler_index, image_tag, sampler_tag] = &handle.words[..] else {
            refuse!("the first operand is not an image")
        };
        let mut access = |emitter: &mut Self, image: usize, sampler: Option<usize>| {
            let sampler = sampler.map(|resource| Descriptor { resource, index: Int(sampler_index) });
            access(emitter, Descriptor { resource: image, index: Int(image_index) }, sampler)
        };
        match handle.place {
            Place::Handle { sampler: None, .. } if filters => refuse!("the image has no sampler"),
            Place::Handle { image: Some(image), sampler } => return access(self, image, sampler.filter(|_| filters)),
            Place::None => {}
            _ => refuse!("the first operand is not an image"),
        }

        let mut choices = Vec::new();
        let is_image = |_, kind| matches!(kind, ResourceKind::Image | ResourceKind::SampledImage);
        for (image, lanes) in self.named_by(image_tag, is_image) {
            if !filters {
                choices.push((image, None, lanes));
                continue;
            }
            let is_sampler = |resource, kind| {
                kind == ResourceKind::Sampler || kind == ResourceKind::SampledImage && resource == image
            };
            for (sampler, sampling) in self.named_by(sampler_tag, is_sampler) {
                choices.push((image, Some(sampler), lanes & sampling));
            }
        }
        let mask = self.mask();
        let results: Vec<Var> = (0..count).map(|_| Var::zero()).collect();
        // A descriptor that no lane names need not be valid.
        let left_early = std::mem::replace(&mut self.left_early, true);
        for (image, sampler, lanes) in choices {
            let next = Label::ahead();
            next.jump_if_none(mask & lanes);
            self.mask.set(mask & lanes);
            for (result, word) in results.iter().zip(access(self, image, sampler)?) {
                result.set(lanes.select(word, result.get()));
            }
            self.mask.set(mask);
            next.bind();
        }
        self.left_early = left_early;
        Ok(results.into_iter().map(|result| result.replace(super::zero())).collect())
    }
}
