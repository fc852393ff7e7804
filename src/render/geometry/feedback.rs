//! Transform feedback. Jobs note their primitives, which are then written in order.

use super::bins::Bins;
use crate::render::counters::Tally;
use crate::render::items::{Item, Items};
use crate::render::pipeline::Pipeline;
use crate::render::state::MAX_FEEDBACK_BUFFERS;
use crate::resource::Span;
use smallvec::SmallVec;

pub struct Feedback {
    pub buffers: [Span; MAX_FEEDBACK_BUFFERS],
    pub offsets: [u32; MAX_FEEDBACK_BUFFERS],
}

/// Words that follow each other both in a record and in a buffer.
struct Piece {
    buffer: usize,
    /// In bytes, from the start of the vertex in the buffer.
    offset: usize,
    first_word: usize,
    words: usize,
}

/// Where the outputs of one stream go.
#[derive(Default)]
struct Plan {
    /// Zero for a buffer that the stream does not write.
    strides: [usize; MAX_FEEDBACK_BUFFERS],
    pieces: SmallVec<[Piece; 8]>,
}

impl Plan {
    fn new(pipeline: &Pipeline, stream: usize) -> Plan {
        let mut plan = Plan::default();
        for io in pipeline.captured.iter().filter(|io| io.stream as usize == stream) {
            let (Some(capture), Some(word)) = (io.capture, pipeline.layout.word(io.key)) else { continue };
            let [buffer, stride, offset] = capture.map(|number| number as usize);
            if buffer >= MAX_FEEDBACK_BUFFERS {
                continue;
            }
            plan.strides[buffer] = stride;
            match plan.pieces.last_mut() {
                Some(last)
                    if last.buffer == buffer
                        && last.offset + 4 * last.words == offset
                        && last.first_word + last.words == word =>
                {
                    last.words += 1
                }
                _ => plan.pieces.push(Piece { buffer, offset, first_word: word, words: 1 }),
            }
        }
        plan
    }
}

impl Feedback {
    pub fn write(&mut self, bins: &Bins, items: &Items, tally: &mut Tally) {
        for capture in &bins.captures {
            let Item::Draw(draw) = items.get(capture.item) else { continue };
            let plan = Plan::new(draw.pipeline, capture.stream);
            if plan.pieces.is_empty() {
                continue;
            }
            let primitives = (capture.records.len() / capture.corners).min(self.room(&plan) / capture.corners);
            for &record in &capture.records[..primitives * capture.corners] {
                self.write_vertex(&plan, &bins.records[record as usize / 4..]);
            }
            tally.section(draw.section()).primitives_written[capture.stream] += primitives as u64;
        }
    }

    /// How many more vertices all the plan's buffers take. A counter has 32 bits, so a buffer ends there at the latest.
    fn room(&self, plan: &Plan) -> usize {
        let vertices = |buffer: usize| {
            let end = self.buffers[buffer].len().min(u32::MAX as usize);
            end.saturating_sub(self.offsets[buffer] as usize).checked_div(plan.strides[buffer])
        };
        (0..MAX_FEEDBACK_BUFFERS).filter_map(vertices).min().unwrap_or(usize::MAX)
    }

    fn write_vertex(&mut self, plan: &Plan, record: &[u32]) {
        for piece in &plan.pieces {
            let start = u64::from(self.offsets[piece.buffer]) + piece.offset as u64;
            let words = &record[piece.first_word..][..piece.words];
            self.buffers[piece.buffer].from(start).write_bytes(bytemuck::cast_slice(words));
        }
        for (offset, stride) in self.offsets.iter_mut().zip(plan.strides) {
            *offset += stride as u32;
        }
    }
}
