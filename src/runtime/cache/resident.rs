//! The routines that a device keeps in memory.
//!
//! A new routine must run at once, so it starts *loose*, with pages of its own. When enough small ones have gathered they
//! are copied into one mapping. Those, or one large routine, are a *batch*, which is evicted as a whole. Whoever still
//! holds a routine keeps its code alive, wherever that is.
//!
//! The batch to evict is chosen at random. A frame uses its routines in the same order as the last, so evicting the least
//! recently used would miss every time once they do not all fit. By chance, misses grow with the excess.

use crate::jit::Executable;
use crate::os::mapping::page_bytes;
use rustc_hash::FxHashMap;
use std::sync::Arc;

const MAX_BYTES: usize = 64 << 20;
/// How much memory loose routines may take.
const MAX_LOOSE_PAGES: usize = 64;
/// A routine of this size wastes too little of its last page to be worth a copy.
const LARGE_PAGES: usize = 8;

struct Batch {
    keys: Vec<u128>,
    bytes: usize,
}

pub struct Resident {
    routines: FxHashMap<u128, Arc<Executable>>,
    /// Their keys.
    loose: Vec<u128>,
    loose_bytes: usize,
    batches: Vec<Batch>,
    batch_bytes: usize,
    max_bytes: usize,
    evictions: u64,
}

impl Default for Resident {
    fn default() -> Resident {
        Resident::within(MAX_BYTES)
    }
}

impl Resident {
    fn within(max_bytes: usize) -> Resident {
        Resident {
            routines: FxHashMap::default(),
            loose: Vec::new(),
            loose_bytes: 0,
            batches: Vec::new(),
            batch_bytes: 0,
            max_bytes,
            evictions: 0,
        }
    }

    pub fn get(&self, key: u128) -> Option<Arc<Executable>> {
        self.routines.get(&key).cloned()
    }

    /// Takes a routine that is not resident. `moved` hears of each routine that gets a new address.
    pub fn insert(&mut self, key: u128, executable: Arc<Executable>, moved: impl Fn(&Executable)) {
        let bytes = Executable::bytes_of([&*executable]);
        while self.batch_bytes + self.loose_bytes + bytes > self.max_bytes && !self.batches.is_empty() {
            self.evict();
        }
        self.routines.insert(key, executable);
        if bytes >= LARGE_PAGES * page_bytes() {
            return self.add_batch(Batch { keys: vec![key], bytes });
        }
        self.loose.push(key);
        self.loose_bytes += bytes;
        if self.loose_bytes >= MAX_LOOSE_PAGES * page_bytes() {
            self.pack(moved);
        }
    }

    /// Makes a batch of the loose routines. If there is no memory for the copy, they stay where they are.
    fn pack(&mut self, moved: impl Fn(&Executable)) {
        let loose = std::mem::take(&mut self.loose);
        let mut bytes = std::mem::take(&mut self.loose_bytes);
        let routines: Vec<&Executable> = loose.iter().map(|key| &*self.routines[key]).collect();
        if let Ok(packed) = Executable::together(&routines) {
            bytes = Executable::bytes_of(&packed);
            for (&key, executable) in loose.iter().zip(packed) {
                moved(&executable);
                self.routines.insert(key, Arc::new(executable));
            }
        }
        self.add_batch(Batch { keys: loose, bytes });
    }

    fn add_batch(&mut self, batch: Batch) {
        self.batch_bytes += batch.bytes;
        self.batches.push(batch);
    }

    fn evict(&mut self) {
        self.evictions += 1;
        let chance = xxhash_rust::xxh3::xxh3_64(&self.evictions.to_le_bytes());
        let batch = self.batches.swap_remove(chance as usize % self.batches.len());
        self.batch_bytes -= batch.bytes;
        for key in batch.keys {
            self.routines.remove(&key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jit::Code;

    fn routine_bytes() -> usize {
        page_bytes() / 4
    }

    fn limit() -> usize {
        2048 * routine_bytes()
    }

    fn text(key: u128) -> Vec<u8> {
        key.to_le_bytes().repeat(routine_bytes() / size_of::<u128>())
    }

    /// Asks for each key in turn, and counts the misses.
    fn round(resident: &mut Resident, keys: std::ops::Range<u128>) -> usize {
        let mut misses = 0;
        for key in keys {
            if let Some(executable) = resident.get(key) {
                assert!(executable.text() == text(key));
                assert_eq!(executable.address() % 64, 0);
                continue;
            }
            misses += 1;
            let code = Code { text: text(key), data: Vec::new(), frame_bytes: 0 };
            resident.insert(key, Arc::new(Executable::new(key.to_string(), &code).unwrap()), |_| {});
        }
        misses
    }

    #[test]
    fn small_routines_share_pages() {
        let mut resident = Resident::within(limit());
        assert_eq!(round(&mut resident, 0..1500), 1500);
        assert_eq!(round(&mut resident, 0..1500), 0);
    }

    #[test]
    fn a_cycle_that_is_a_little_too_long_mostly_hits() {
        let mut resident = Resident::within(limit());
        round(&mut resident, 0..2048);
        let misses: usize = (0..4).map(|_| round(&mut resident, 0..2048)).sum();
        assert!((1..4 * 2048 / 2).contains(&misses), "{misses} misses");
        assert!(resident.routines.len() * routine_bytes() <= limit());
    }

    #[test]
    fn an_evicted_routine_lives_only_while_it_is_held() {
        let mut resident = Resident::within(limit() / 4);
        round(&mut resident, 0..100);
        let held = resident.get(0).unwrap();
        let not_held = Arc::downgrade(&resident.get(1).unwrap());
        round(&mut resident, 100..4000);
        assert!(resident.get(0).is_none() && not_held.upgrade().is_none());
        assert!(held.text() == text(0));
    }
}
