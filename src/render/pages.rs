//! A list in pages, so that other threads can read the full ones while the last is being filled.

use std::sync::Arc;

pub trait Page: Default {
    /// Keeps the memory.
    fn clear(&mut self);
}

#[derive(Default)]
pub struct Pages<P> {
    full: Vec<Arc<P>>,
    pub open: P,
    /// Empty ones, for their memory. The last is taken first.
    spare: Vec<P>,
}

impl<P: Page> Pages<P> {
    pub fn full_count(&self) -> usize {
        self.full.len()
    }

    /// How many pages there is memory for, beside the open one.
    pub fn capacity(&self) -> usize {
        self.full.len() + self.spare.len()
    }

    #[inline(always)]
    pub fn get(&self, number: usize) -> &P {
        self.full.get(number).map_or(&self.open, Arc::as_ref)
    }

    pub fn iter(&self) -> impl Iterator<Item = &P> {
        self.full.iter().map(Arc::as_ref).chain([&self.open])
    }

    /// Opens a new page, and gives the one that was open.
    pub fn turn(&mut self) -> Arc<P> {
        let page = Arc::new(std::mem::replace(&mut self.open, self.spare.pop().unwrap_or_default()));
        self.full.push(page.clone());
        page
    }

    /// Each page keeps its memory, unless someone still has it.
    pub fn clear(&mut self) {
        self.open.clear();
        for mut page in self.full.drain(..).rev().filter_map(Arc::into_inner) {
            page.clear();
            self.spare.push(std::mem::replace(&mut self.open, page));
        }
    }
}
