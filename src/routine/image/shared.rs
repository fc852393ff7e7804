//! The indirect path: an image instruction as a routine of its own, shared by all shaders, and found while they run.
//! It is the same code as the inlined one, so it gives the same bits.

use super::Texture;
use crate::abi::image::SharedArguments;
use crate::ir::{self, Helper, Int, Ptr, Stability, Value};
use crate::resource::{ImageParams, SamplerParams};
use crate::routine::{Key, arguments};
use crate::spirv::{ImageAccess, ImageInstruction};
use std::mem::offset_of;

/// The rows before those of the `ImageAccess`.
const ADDRESS_ROWS: u32 = 4;

#[derive(Hash)]
pub struct SharedKey {
    instruction: u32,
    image: u64,
    sampler: u32,
}

pub fn call(access: &ImageAccess, image: Ptr, sampler: Ptr) -> Vec<Value> {
    let addresses = [image.words(), sampler.words()].concat().into_iter().map(|word| word.0);
    ir::call(
        Helper::Image { instruction: access.instruction.encode() },
        &addresses.chain(access.words()).collect::<Vec<_>>(),
        4,
    )
}

impl SharedKey {
    /// All bits that decode to nothing share one routine.
    pub fn new(instruction: u32, image: u64, sampler: u32) -> SharedKey {
        let (image, sampler) = (
            ImageParams::unpack(image).map_or(0, ImageParams::pack),
            SamplerParams::unpack(sampler).map_or(0, SamplerParams::pack),
        );
        SharedKey { instruction, image, sampler }
    }
}

impl Key for SharedKey {
    type Arguments = SharedArguments;
    const KIND: &'static str = "image";

    fn emit(&self) {
        let [image, sampler, rows] = [
            offset_of!(SharedArguments, image),
            offset_of!(SharedArguments, sampler),
            offset_of!(SharedArguments, rows),
        ]
        .map(|at| arguments().pointer(at));
        let row_bytes: Int = arguments().field(offset_of!(SharedArguments, row_bytes));
        let words = std::array::from_fn(|row| rows.mutable().row(row_bytes * (ADDRESS_ROWS + row as u32)));
        let mut access = ImageAccess::from_words(ImageInstruction::decode(self.instruction), words);
        if !access.instruction.has_offset {
            access.offset = [0.into(); 3];
        }
        let texture = Texture::new((image, sampler), self.image, self.sampler, Stability::Constant);
        for (row, word) in texture.map_or_else(super::null, |texture| texture.access(&access)).into_iter().enumerate() {
            rows.mutable().store_row(row_bytes * row as u32, word);
        }
    }
}
