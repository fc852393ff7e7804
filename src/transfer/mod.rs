//! Copies, fills, blits and resolves, for the queue and for the host alike.

mod blit;
mod resolve;

use crate::resource::{MemoryAccess, Span, Surface, Tiling, huge_pages};
use crate::runtime::{Backlog, Engine};
use crate::schedule::{Numbers, Order};
use ash::vk;
use std::ops::Range;

/// Less work than this is not worth waking another thread for.
const JOB_BYTES: u64 = 512 << 10;
/// Less work than this is not worth handing to a thread that is awake.
const DEFERRED_BYTES: u64 = 64 << 10;

/// Those on buffers are many and small, so they are recorded without an allocation.
#[derive(Clone)]
pub enum Transfer {
    CopyBytes { source: Span, target: Span },
    FillBytes { target: Span, word: u32 },
    Texels(Box<ImageTransfer>),
}

impl Transfer {
    /// Fills the whole words of `target`.
    pub fn fill_words(target: Span, word: u32) -> Transfer {
        Transfer::FillBytes { target: target.slice(0, target.len() as u64 & !3), word }
    }

    fn accesses(&self) -> [MemoryAccess; 2] {
        let (source, target) = match *self {
            Transfer::CopyBytes { source, target } => (source.slice(0, target.len() as u64), target),
            Transfer::FillBytes { target, .. } => (Span::default(), target),
            Transfer::Texels(ref transfer) => match &**transfer {
                ImageTransfer::Fill { target, .. } => (Span::default(), target.first_to_last_texel()),
                ImageTransfer::Copy { source, target }
                | ImageTransfer::Resolve { source, target, .. }
                | ImageTransfer::Blit { source: (source, _), target: (target, _), .. } => {
                    (source.first_to_last_texel(), target.first_to_last_texel())
                }
            },
        };
        [MemoryAccess::of(source, false), MemoryAccess::of(target, true)]
    }

    /// How many bytes it writes, if it only copies or fills.
    fn plain_bytes(&self) -> Option<u64> {
        match self {
            Transfer::CopyBytes { target, .. } | Transfer::FillBytes { target, .. } => Some(target.len() as u64),
            Transfer::Texels(transfer) => match &**transfer {
                ImageTransfer::Copy { target, .. } | ImageTransfer::Fill { target, .. } => Some(target.texel_bytes()),
                ImageTransfer::Blit { .. } | ImageTransfer::Resolve { .. } => None,
            },
        }
    }
}

#[derive(Clone)]
pub enum ImageTransfer {
    Copy {
        source: Surface,
        target: Surface,
    },
    Fill {
        target: Surface,
        texel: [u8; 16],
    },
    Blit {
        source: (Surface, [[i32; 3]; 2]),
        /// In texels, which the extent of a compressed surface does not tell.
        source_size: [u32; 2],
        target: (Surface, [[i32; 3]; 2]),
        linear: bool,
    },
    Resolve {
        source: Surface,
        target: Surface,
        mode: vk::ResolveModeFlags,
    },
}

impl From<ImageTransfer> for Transfer {
    fn from(transfer: ImageTransfer) -> Transfer {
        Transfer::Texels(Box::new(transfer))
    }
}

/// Runs a queue's transfer, now or later. One that is a single job can run beside others.
#[inline]
pub fn submit(backlog: &mut Backlog, transfer: &Transfer) {
    let is_one_job = transfer.plain_bytes().is_some_and(|bytes| (DEFERRED_BYTES..=JOB_BYTES).contains(&bytes));
    if is_one_job && backlog.can_defer() {
        let transfer = transfer.clone();
        return backlog.defer(
            transfer.accesses().into_iter().collect(),
            Numbers::below(1, Order::Any),
            move |engine, numbers| {
                if numbers.take().is_some() {
                    run(engine, &transfer);
                }
            },
        );
    }
    if !backlog.is_idle() {
        backlog.wait_for_all(transfer.accesses());
    }
    run(&backlog.engine, transfer);
}

pub fn run(engine: &Engine, transfer: &Transfer) {
    match *transfer {
        Transfer::CopyBytes { source, target } => copy_bytes(engine, source, target),
        Transfer::FillBytes { target, word } => fill_bytes(engine, target, &word.to_ne_bytes()),
        Transfer::Texels(ref transfer) => run_on_images(engine, transfer),
    }
}

pub fn run_on_images(engine: &Engine, transfer: &ImageTransfer) {
    match *transfer {
        ImageTransfer::Copy { ref source, ref target } => {
            for_each_piece_of_both(source, target, |source, target| copy(engine, source, target))
        }
        ImageTransfer::Fill { target, texel } => target
            .for_each_piece(|_, target| fill(engine, &target, &texel[..texel.len().min(target.format.bytes as usize)])),
        ImageTransfer::Blit { source, source_size, target, linear } => {
            blit::run(engine, source, source_size, target, linear)
        }
        ImageTransfer::Resolve { source, target, mode } => resolve::run(engine, source, target, mode),
    }
}

/// Visits pieces in plain rows of what both surfaces cover. The two pieces of a visit have one extent.
fn for_each_piece_of_both(source: &Surface, target: &Surface, mut visit: impl FnMut(&Surface, &Surface)) {
    if source.tiling == Tiling::Rows && target.tiling == Tiling::Rows && source.extent == target.extent {
        return visit(source, target);
    }
    source.for_each_piece(|start, source| {
        let target = target.part(start, source.extent);
        target.for_each_piece(|start, target| visit(&source.part(start, target.extent), &target));
    });
}

fn copy_bytes(engine: &Engine, source: Span, target: Span) {
    huge_pages::expect_use(target);
    split(engine, target.len() as u64, JOB_BYTES, |part| {
        target.slice(part.start, part.end - part.start).copy_from(source.from(part.start))
    });
}

fn fill_bytes(engine: &Engine, target: Span, pattern: &[u8]) {
    huge_pages::expect_use(target);
    split(engine, target.len() as u64, JOB_BYTES.next_multiple_of(pattern.len() as u64), |part| {
        target.slice(part.start, part.end - part.start).fill(pattern)
    });
}

/// Both are in plain rows, and have one extent.
fn copy(engine: &Engine, source: &Surface, target: &Surface) {
    if let (Some(source_bytes), Some(target_bytes)) = (source.without_gaps(), target.without_gaps())
        && source.row_bytes() == target.row_bytes()
    {
        return copy_bytes(engine, source_bytes, target_bytes);
    }
    target.expect_use();
    let length = target.row_bytes();
    for_rows(engine, target, |start, sample, count| {
        let from = source.offset(start, sample);
        let to = target.offset(start, sample);
        for row in 0..count {
            let bytes = source.span.slice(from + row * source.row_pitch, length);
            target.span.slice(to + row * target.row_pitch, length).copy_from(bytes);
        }
    });
}

fn fill(engine: &Engine, target: &Surface, texel: &[u8]) {
    if let Some(bytes) = target.without_gaps() {
        return fill_bytes(engine, bytes, texel);
    }
    target.expect_use();
    let length = target.row_bytes();
    for_rows(engine, target, |start, sample, count| {
        let offset = target.offset(start, sample);
        for row in 0..count {
            target.span.slice(offset + row * target.row_pitch, length).fill(texel);
        }
    });
}

fn split(engine: &Engine, count: u64, step: u64, job: impl Fn(Range<u64>) + Sync) {
    if count <= step {
        return job(0..count);
    }
    engine.pool.parallel(count.div_ceil(step) as usize, |number| {
        job(number as u64 * step..count.min((number as u64 + 1) * step))
    });
}

/// Calls `job` for runs of rows that are `row_pitch` apart, with the start and sample of the first, and their number.
fn for_rows(engine: &Engine, surface: &Surface, job: impl Fn([u32; 3], u32, u64) + Sync) {
    let [_, height, slices] = surface.extent.map(u64::from);
    let samples = u64::from(surface.samples);
    split(engine, height * samples * slices, JOB_BYTES.div_ceil(surface.row_bytes().max(1)), |mut rows| {
        while !rows.is_empty() {
            let (y, plane) = (rows.start % height, rows.start / height);
            let count = (height - y).min(rows.end - rows.start);
            job([0, y as u32, (plane / samples) as u32], (plane % samples) as u32, count);
            rows.start += count;
        }
    });
}
