//! Taking composites apart and putting them together. Only lists of words change hands.

use super::{Call, Emitter, Object, Words, zero};
use crate::ir::{Bool, Int};
use crate::spirv::shader::MAX_VALUE_WORDS;
use crate::spirv::types::MatrixLayout;
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;
use std::ops::Range;

impl Emitter<'_> {
    /// The words of a composite that literal indices lead to.
    fn words_at(&self, composite: u32, indices: &[u32]) -> Result<Range<usize>> {
        let (mut ty, mut first) = (self.shader.type_of(composite)?, 0);
        for &index in indices {
            let part = self.shader.types.part(ty, Some(index), MatrixLayout::default())?;
            if part.count.is_some_and(|count| index >= count) {
                refuse!("the index {index} is out of range");
            }
            (ty, first) = (part.ty, first + part.words as usize * part.count.map_or(1, |_| index as usize));
        }
        Ok(first..first + self.shader.words_of(ty)?)
    }

    pub fn composite(&mut self, call: Call) -> Result<Object> {
        let (args, count, width) = (call.args, self.shader.words_of(call.ty)?, self.ty(call.ty)?.scalar.words());
        let concatenation = |ids: &[u32]| -> Result<Words> {
            let mut all = Words::new();
            for &id in ids {
                all.extend(self.words(id)?);
                if all.len() > MAX_VALUE_WORDS as usize {
                    refuse!("the parts do not fit the type");
                }
            }
            Ok(all)
        };
        if call.op == Op::CompositeConstruct && !self.shader.types.is_cooperative(call.ty) {
            return Ok(concatenation(args)?.into_iter().collect());
        }
        let first = self.words(args[0])?;
        Ok(match call.op {
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => {
                first.iter().copied().cycle().take(count).collect()
            }
            Op::CompositeExtract => first[self.words_at(args[0], &args[1..])?].iter().copied().collect(),
            Op::CompositeInsert => {
                let mut words = self.words(args[1])?;
                words[self.words_at(args[1], &args[2..])?].copy_from_slice(&first);
                words.into_iter().collect()
            }
            Op::VectorShuffle => {
                let both = concatenation(&args[..2])?;
                let word =
                    |component: u32, word| both.get(component as usize * width + word).copied().unwrap_or_else(zero);
                args[2..].iter().flat_map(|&component| (0..width).map(move |number| word(component, number))).collect()
            }
            Op::VectorExtractDynamic => {
                let index: Int = self.word(args[1])?;
                let pick = |word| {
                    (1..first.len() / width)
                        .fold(first[word], |old, at| index.eq(at as u32).select(first[at * width + word], old))
                };
                (0..width).map(pick).collect()
            }
            Op::VectorInsertDynamic => {
                let (new, index) = (self.words(args[1])?, self.word::<Int>(args[2])?);
                (0..count).map(|word| index.eq((word / width) as u32).select(new[word % width], first[word])).collect()
            }
            Op::Transpose => {
                let columns = self.shader.types.count(call.ty)? as usize;
                let rows = count / width / columns;
                (0..count)
                    .map(|word| first[(word / width % rows * columns + word / width / rows) * width + word % width])
                    .collect()
            }
            Op::Select => {
                let (a, b) = (self.words(args[1])?, self.words(args[2])?);
                (0..count).map(|word| Bool(first[word * first.len() / count]).select(a[word], b[word])).collect()
            }
            Op::Any => first.into_iter().map(Bool).reduce(|a, b| a | b).into_iter().collect(),
            Op::All => first.into_iter().map(Bool).reduce(|a, b| a & b).into_iter().collect(),
            _ => refuse!("the instruction is not supported"),
        })
    }
}
