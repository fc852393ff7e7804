//! The names that applications give to objects through `VK_EXT_debug_utils`.

use parking_lot::Mutex;
use std::sync::Arc;

/// An object's name. Clones share it, so whatever outlives the handle still sees a name that was given later.
#[derive(Clone, Default)]
pub struct Name(Arc<Mutex<String>>);

impl Name {
    /// An empty text removes the name.
    pub fn set(&self, text: &str) {
        text.clone_into(&mut self.0.lock());
    }

    pub fn get(&self) -> Option<String> {
        Some(self.0.lock().clone()).filter(|text| !text.is_empty())
    }
}
