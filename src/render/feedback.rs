//! Transform feedback. Jobs note their primitives, which are then written in order.

use super::Counters;
use super::bins::Bins;
use super::flush::Item;
use super::state::MAX_FEEDBACK_BUFFERS;
use crate::resource::Span;

/// Primitives of one stream.
pub struct Capture {
    pub item: u32,
    pub stream: usize,
    pub corners: usize,
    /// The byte offset of each corner's record.
    pub records: Vec<u32>,
}

pub struct Feedback {
    pub buffers: [Span; MAX_FEEDBACK_BUFFERS],
    pub offsets: [u32; MAX_FEEDBACK_BUFFERS],
}

impl Feedback {
    pub fn write(&mut self, bins: &Bins, items: &[Item], counters: &mut Counters) {
        for capture in &bins.captures {
            let Item::Draw(call) = &items[capture.item as usize] else { continue };
            let (mut strides, mut words) = ([0; MAX_FEEDBACK_BUFFERS], Vec::new());
            for io in call.pipeline.captured.iter().filter(|io| io.stream as usize == capture.stream) {
                if let (Some([buffer @ 0..4, stride, offset]), Some(word)) =
                    (io.capture, call.pipeline.layout.word(io.key))
                {
                    strides[buffer as usize] = stride as usize;
                    words.push((buffer as usize, offset as usize, word));
                }
            }
            for primitive in capture.records.chunks(capture.corners).filter(|_| !words.is_empty()) {
                let lacks_room = |buffer: usize| {
                    strides[buffer] != 0
                        && self.offsets[buffer] as usize + capture.corners * strides[buffer]
                            > self.buffers[buffer].len()
                };
                if (0..MAX_FEEDBACK_BUFFERS).any(lacks_room) {
                    break;
                }
                for &record in primitive {
                    for &(buffer, offset, word) in &words {
                        self.buffers[buffer].write(self.offsets[buffer] as usize + offset, bins.word(record, word));
                    }
                    self.offsets.iter_mut().zip(strides).for_each(|(offset, stride)| *offset += stride as u32);
                }
                counters.primitives_written[capture.stream] += 1;
            }
        }
    }
}
