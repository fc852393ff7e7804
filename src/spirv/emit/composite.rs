//! Taking composites apart and putting them together. Only lists of words change hands.

use super::{Call, Emitter, Object, Words, zero};
use crate::ir::{Bool, Int, Value};
use crate::spirv::shader::MAX_VALUE_WORDS;
use crate::spirv::types::MatrixLayout;
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;
use std::ops::Range;

impl Emitter<'_> {
    pub fn composite(&self, call: Call) -> Result<Object> {
        let args = call.args;
        match call.op {
            Op::CompositeConstruct if !self.shader.types.is_cooperative(call.ty) => {
                self.concatenate(args).map(Object::value)
            }
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => self.replicate(call),
            Op::CompositeExtract => {
                let words = self.words(args[0])?;
                Ok(Object::value(Words::from_slice(&words[self.words_at(args[0], &args[1..])?])))
            }
            Op::CompositeInsert => {
                let range = self.words_at(args[1], &args[2..])?;
                let part = self.exact_words(args[0], range.len())?;
                let mut words = self.words(args[1])?;
                words[range].copy_from_slice(&part);
                Ok(Object::value(words))
            }
            Op::VectorShuffle => self.shuffle_vectors(call),
            Op::VectorExtractDynamic => self.extract_dynamic(args[0], args[1]),
            Op::VectorInsertDynamic => self.insert_dynamic(args[0], args[1], args[2]),
            Op::Transpose => self.transpose(args[0]),
            Op::Select => self.select(call),
            Op::Any => Ok(self.words(args[0])?.into_iter().map(Bool).reduce(|a, b| a | b).into_iter().collect()),
            Op::All => Ok(self.words(args[0])?.into_iter().map(Bool).reduce(|a, b| a & b).into_iter().collect()),
            _ => refuse!("the instruction is not supported"),
        }
    }

    /// The words of a composite that literal indices lead to.
    fn words_at(&self, composite: u32, indices: &[u32]) -> Result<Range<usize>> {
        let mut ty = self.shader.type_of(composite)?;
        let mut first = 0;
        for &index in indices {
            let part = self.shader.types.part(ty, Some(index), MatrixLayout::default())?;
            first += match part.count {
                Some(count) if index >= count => refuse!("the index {index} is out of range"),
                Some(_) => part.words as usize * index as usize,
                None => part.words as usize,
            };
            ty = part.ty;
        }
        Ok(first..first + self.shader.words_of(ty)?)
    }

    fn concatenate(&self, parts: &[u32]) -> Result<Words> {
        let mut all = Words::new();
        for &part in parts {
            all.extend(self.words(part)?);
            if all.len() > MAX_VALUE_WORDS as usize {
                refuse!("the parts do not fit the type");
            }
        }
        Ok(all)
    }

    fn replicate(&self, call: Call) -> Result<Object> {
        let part = self.words(call.arg(0)?)?;
        Ok(part.iter().copied().cycle().take(self.shader.words_of(call.ty)?).collect())
    }

    fn shuffle_vectors(&self, call: Call) -> Result<Object> {
        let width = self.numeric_type(call.ty)?.words();
        let both = self.concatenate(&call.args[..2])?;
        let mut words = Words::new();
        for &component in &call.args[2..] {
            // A component that neither vector has is undefined.
            let first = component as usize * width;
            words.extend((first..first + width).map(|word| both.get(word).copied().unwrap_or_else(zero)));
        }
        Ok(Object::value(words))
    }

    fn extract_dynamic(&self, vector: u32, index: u32) -> Result<Object> {
        let width = self.number_of(vector)?.words();
        let words = self.words(vector)?;
        let index: Int = self.word(index)?;
        let mut picked = Words::from_slice(&words[..width]);
        for (number, component) in (0u32..).zip(words.chunks(width)).skip(1) {
            for (old, &word) in picked.iter_mut().zip(component) {
                *old = index.eq(number).select(word, *old);
            }
        }
        Ok(Object::value(picked))
    }

    fn insert_dynamic(&self, vector: u32, component: u32, index: u32) -> Result<Object> {
        let width = self.number_of(vector)?.words();
        let mut words = self.words(vector)?;
        let new = self.exact_words(component, width)?;
        let index: Int = self.word(index)?;
        for (number, component) in (0u32..).zip(words.chunks_mut(width)) {
            for (old, &word) in component.iter_mut().zip(&new) {
                *old = index.eq(number).select(word, *old);
            }
        }
        Ok(Object::value(words))
    }

    fn transpose(&self, matrix: u32) -> Result<Object> {
        let width = self.number_of(matrix)?.words();
        let words = self.words(matrix)?;
        let components: Vec<&[Value]> = words.chunks(width).collect();
        let rows = components.len() / self.inner_length(matrix)?;
        let row = |number: usize| components[number..].iter().step_by(rows).flat_map(|words| words.iter().copied());
        Ok((0..rows).flat_map(row).collect())
    }

    /// The columns of a matrix, or the components of a vector.
    pub fn inner_length(&self, id: u32) -> Result<usize> {
        match self.shader.types.count(self.shader.type_of(id)?)? {
            0 => refuse!("%{id} is not a vector or a matrix"),
            count => Ok(count as usize),
        }
    }

    /// There is one condition for the whole value, or one for each component.
    fn select(&self, call: Call) -> Result<Object> {
        let count = self.shader.words_of(call.ty)?;
        self.number_of(call.args[0])?;
        let conditions = self.words(call.args[0])?;
        let if_true = self.exact_words(call.args[1], count)?;
        let if_false = self.exact_words(call.args[2], count)?;
        let condition = |word: usize| Bool(conditions[word * conditions.len() / count]);
        Ok((0..count).map(|word| condition(word).select(if_true[word], if_false[word])).collect())
    }
}
