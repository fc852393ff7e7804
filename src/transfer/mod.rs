//! Copies, fills and the decoding of compressed blocks, for the queue and for the host alike.

use crate::format::MAX_DECODED_BLOCK;
use crate::render::Engine;
use crate::resource::{Span, Surface};
use ash::vk;
use std::ops::Range;

/// Less work than this is not worth waking another thread for.
const JOB_BYTES: u64 = 512 << 10;
/// Decoding a byte costs about as much as copying this many.
const DECODE_COST: u64 = 64;

pub enum Transfer {
    CopyBytes {
        source: Span,
        target: Span,
    },
    FillBytes {
        target: Span,
        word: u32,
    },
    Copy {
        source: Surface,
        target: Surface,
    },
    Fill {
        target: Surface,
        texel: [u8; 16],
    },
    /// Brings the texels that a compressed image is sampled from up to date.
    Decode {
        blocks: Surface,
        texels: Surface,
    },
    Blit {
        source: (Surface, [[i32; 3]; 2]),
        target: (Surface, [[i32; 3]; 2]),
        linear: bool,
    },
    Resolve {
        source: Surface,
        target: Surface,
        mode: vk::ResolveModeFlags,
    },
}

pub fn run(engine: &Engine, transfer: &Transfer) {
    match *transfer {
        Transfer::CopyBytes { source, target } => {
            split_bytes(engine, target, |part, start| part.copy_from(source.from(start)))
        }
        Transfer::FillBytes { target, word } => split_bytes(engine, target, |part, _| part.fill(&word.to_ne_bytes())),
        Transfer::Copy { source, target } => source.for_each_piece(|start, source| {
            target
                .part(start, source.extent)
                .for_each_piece(|start, target| copy(engine, source.part(start, target.extent), target))
        }),
        Transfer::Fill { target, texel } => target.for_each_piece(|_, target| fill(engine, target, texel)),
        Transfer::Decode { blocks, texels } => {
            for_rows(engine, blocks, DECODE_COST, |start, _| decode_row(blocks, texels, start))
        }
        Transfer::Blit { source, target, linear } => engine.blit(source.0, source.1, target.0, target.1, linear),
        Transfer::Resolve { source, target, mode } => engine.resolve(source, target, mode),
    }
}

fn copy(engine: &Engine, source: Surface, target: Surface) {
    let width = target.extent[0];
    for_rows(engine, target, 1, |start, sample| {
        target.row(start, sample, width).copy_from(source.row(start, sample, width))
    });
}

fn fill(engine: &Engine, target: Surface, texel: [u8; 16]) {
    let first = target.row([0; 3], 0, target.extent[0]);
    first.fill(&texel[..target.format.bytes as usize]);
    for_rows(engine, target, 1, |start, sample| {
        if start != [0; 3] || sample != 0 {
            target.row(start, sample, target.extent[0]).copy_from(first);
        }
    });
}

fn split(engine: &Engine, count: u64, step: u64, job: impl Fn(Range<u64>) + Sync) {
    if count <= step {
        return job(0..count);
    }
    engine.parallel(count.div_ceil(step) as usize, |number| {
        job(number as u64 * step..count.min((number as u64 + 1) * step))
    });
}

fn split_bytes(engine: &Engine, span: Span, job: impl Fn(Span, u64) + Sync) {
    split(engine, span.len() as u64, JOB_BYTES, |part| job(span.slice(part.start, part.end - part.start), part.start));
}

/// Calls `job` with the start and the sample of each row.
fn for_rows(engine: &Engine, surface: Surface, cost: u64, job: impl Fn([u32; 3], u32) + Sync) {
    let ([width, height, slices], samples) = (surface.extent.map(u64::from), u64::from(surface.samples));
    let step = JOB_BYTES.div_ceil((width * u64::from(surface.format.bytes) * cost).max(1));
    split(engine, height * samples * slices, step, |rows| {
        rows.for_each(|row| {
            job([0, (row % height) as u32, (row / height / samples) as u32], (row / height % samples) as u32)
        });
    });
}

fn decode_row(blocks: Surface, texels: Surface, [_, y, slice]: [u32; 3]) {
    let (format, source) = (blocks.format, blocks.row([0, y, slice], 0, blocks.extent[0]));
    let ([width, height], mut stored, mut decoded) = (format.block, vec![0; source.len()], [0; MAX_DECODED_BLOCK]);
    let block_pitch = (width * texels.format.bytes) as usize;
    let pitch = block_pitch * blocks.extent[0] as usize;
    let mut rows = vec![0; pitch * height as usize];
    source.read_bytes(&mut stored);
    for (x, block) in stored.chunks(format.bytes as usize).enumerate() {
        format.decode_block(block, &mut decoded);
        for row in 0..height as usize {
            let (to, from) = (&mut rows[row * pitch + x * block_pitch..], &decoded[row * block_pitch..]);
            // The commonest length is copied without a call.
            if block_pitch == 16 {
                to[..16].copy_from_slice(&from[..16])
            } else {
                to[..block_pitch].copy_from_slice(&from[..block_pitch])
            }
        }
    }
    // A block at the edge may reach past the level, and then its rows are cut short.
    let target = texels.part([0, y * height, slice], [u32::MAX, height, 1]);
    for (row, bytes) in (0..target.extent[1]).zip(rows.chunks(pitch.max(1))) {
        target.row([0, row, 0], 0, target.extent[0]).write_bytes(bytes);
    }
}
