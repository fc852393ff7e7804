//! What a fragment shader has written.

use crate::ir::{Float, Value};
use crate::spirv::{BuiltIn, Io, Key};

const ALPHA: u32 = 3;

#[derive(Default)]
pub struct Outputs(pub Vec<(Io, Value)>);

impl Outputs {
    pub fn get(&self, key: Key) -> Option<Value> {
        self.0.iter().find(|(io, _)| io.key == key).map(|&(_, word)| word)
    }

    pub fn map(&self, change: impl Fn(Value) -> Value) -> Outputs {
        Outputs(self.0.iter().map(|&(io, word)| (io, change(word))).collect())
    }

    pub fn built_in(&self, built_in: BuiltIn) -> Option<Value> {
        self.get(Key::BuiltIn(built_in, 0))
    }

    /// Of the colour at location 0, unless that is of integers, which count as flat.
    pub fn first_alpha(&self) -> Option<Float> {
        self.0.iter().find(|(io, _)| io.key == Key::Location(ALPHA) && !io.flat).map(|&(_, alpha)| Float(alpha))
    }

    /// Multiplies the alpha of each colour that is not of integers.
    pub fn scale_alphas(&mut self, factor: Float) {
        for (io, word) in &mut self.0 {
            if matches!(io.key, Key::Location(place) if place % 4 == ALPHA) && !io.flat {
                *word = (Float(*word) * factor).0;
            }
        }
    }
}
