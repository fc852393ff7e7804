//! Which of the mixes of descriptors that a program meets get a routine of their own.
//!
//! A *mix* is the parameters of all the images and samplers that are bound. A program's first two mixes get routines at
//! once. A later one is on *trial*: it runs the one routine that takes the indirect path for every image, until that
//! has cost about as much as compiling would. Both routines give the same bits.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const FREE_MIXES: usize = 2;
/// Past this many, the mixes that are still on trial start again.
const MAX_ON_TRIAL: usize = 4096;
/// Compiling one operation takes about as long as this many indirect accesses lose.
const ACCESSES_PER_OPERATION: i64 = 4;

/// How many more image instructions a mix must run before it has earned its routine.
pub struct Trial(AtomicI64);

impl Trial {
    pub fn charge(&self, accesses: u64) {
        self.0.fetch_sub(accesses.min(u32::MAX.into()) as i64, Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.0.load(Relaxed) <= 0
    }
}

#[derive(Default)]
pub struct Mixes(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By the hash of the mix.
    trials: FxHashMap<u128, Arc<Trial>>,
    /// How many had earned their routines when the others were last dropped.
    earned: usize,
}

impl Mixes {
    /// The trial of a mix, unless it gets its own routine. `operations` is the size of the shader.
    pub fn trial(&self, mix: u128, operations: usize) -> Option<Arc<Trial>> {
        let known = &mut *self.0.lock();
        if known.trials.len() > known.earned + MAX_ON_TRIAL {
            known.trials.retain(|_, trial| trial.is_over());
            known.earned = known.trials.len();
        }
        let price = if known.trials.len() < FREE_MIXES { 0 } else { ACCESSES_PER_OPERATION * operations as i64 };
        let trial = known.trials.entry(mix).or_insert_with(|| Arc::new(Trial(price.into())));
        (!trial.is_over()).then(|| trial.clone())
    }
}
