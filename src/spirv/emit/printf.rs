//! `debugPrintfEXT`. The routine hands over the arguments, and the driver formats them.

use super::Emitter;
use crate::ir::helper::MAX_ROWS;
use crate::ir::{self, Float, Int};
use crate::spirv::event::{Event, OPERAND_ROW};
use crate::spirv::{Result, refuse};

const MAX_WORDS: usize = 1024;

impl Emitter<'_> {
    /// Small floats of every format are handed over as floats.
    fn printed_words(&self, id: u32) -> Result<Vec<Int>> {
        if self.scalar_of(id)?.small.is_some() {
            return Ok(self.reals::<Float>(id)?.into_iter().map(Float::observe).collect());
        }
        Ok(self.observed_words(id)?.into_iter().map(Int).collect())
    }

    /// Does nothing unless the present instruction is a `debugPrintfEXT`.
    pub fn print(&self) -> Result<()> {
        let Some((_, arguments)) = self.current.and_then(|instruction| self.shader.printf(instruction)) else {
            return Ok(());
        };
        let mut words = Vec::new();
        for &id in arguments {
            words.extend(self.printed_words(id)?);
            if words.len() > MAX_WORDS {
                refuse!("debugPrintfEXT has more than {MAX_WORDS} words of arguments");
            }
        }
        ir::when(self.writers(), || {
            for part in words.chunks(MAX_ROWS - OPERAND_ROW - 1) {
                self.event(Event::Arguments, self.mask(), &[&[(part.len() as u32).into()], part].concat(), 0);
            }
            self.event(Event::Print, self.mask(), &[], 0);
        });
        Ok(())
    }
}
