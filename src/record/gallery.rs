//! The pictures that the report shows, in bounded memory.

/// Half of them are the first pictures, and half the latest.
const MAX_THUMBNAILS: usize = 24;
const MAX_UNIFORM_TARGETS: usize = 1000;

pub struct Thumbnail {
    pub title: String,
    /// The attachment, its format and size, and how its values are shown.
    pub details: String,
    pub png: Vec<u8>,
}

/// A target that holds one value everywhere, and so needs no picture.
#[derive(PartialEq)]
pub struct UniformTarget {
    pub pass: String,
    pub details: String,
    pub value: String,
}

#[derive(Default)]
pub struct Gallery {
    pub thumbnails: Vec<Thumbnail>,
    pub dropped_thumbnails: u64,
    /// Each with the number of times that it was seen.
    pub uniform_targets: Vec<(UniformTarget, u64)>,
}

impl Gallery {
    pub fn add_thumbnail(&mut self, thumbnail: Thumbnail) {
        if self.thumbnails.len() == MAX_THUMBNAILS {
            self.thumbnails.remove(MAX_THUMBNAILS / 2);
            self.dropped_thumbnails += 1;
        }
        self.thumbnails.push(thumbnail);
    }

    pub fn add_uniform(&mut self, target: UniformTarget) {
        if let Some((_, count)) = self.uniform_targets.iter_mut().find(|(known, _)| *known == target) {
            *count += 1;
        } else if self.uniform_targets.len() < MAX_UNIFORM_TARGETS {
            self.uniform_targets.push((target, 1));
        }
    }
}
