//! The tiles that a round goes through, each with its runs in the order of the commands.
//!
//! Making the list costs in proportion to the runs and the listed tiles, whatever the size of the framebuffer.

use crate::render::geometry::bins::{Bins, Run};
use std::ops::Range;

/// Counting the runs of each tile beats comparing them while there are no more than so many tiles for each run.
const DENSE: usize = 16;

/// A run, after the number of its bins.
pub type Entry = (u32, Run);

#[derive(Default)]
pub struct Worklist {
    /// Sorted by tile.
    entries: Vec<Entry>,
    tiles: Vec<(u32, Range<usize>)>,
    /// For each tile, where its next entry goes while they are sorted.
    cursors: Vec<usize>,
}

fn entries_of<'a>(bins: &'a [&Bins]) -> impl Iterator<Item = Entry> + 'a {
    (0..).zip(bins).flat_map(|(number, bins)| bins.runs.iter().map(move |&run| (number, run)))
}

impl Worklist {
    /// Lists the tiles that have runs, and those of `due`, which ascend.
    pub fn fill(&mut self, bins: &[&Bins], due: impl Iterator<Item = u32>) {
        self.sort(bins);
        self.tiles.clear();
        let mut due = due.peekable();
        let mut start = 0;
        for entries in self.entries.chunk_by(|a, b| a.1.tile == b.1.tile) {
            let tile = entries[0].1.tile;
            while let Some(earlier) = due.next_if(|&other| other < tile) {
                self.tiles.push((earlier, 0..0));
            }
            due.next_if_eq(&tile);
            self.tiles.push((tile, start..start + entries.len()));
            start += entries.len();
        }
        self.tiles.extend(due.map(|tile| (tile, 0..0)));
    }

    /// Both ways are stable.
    fn sort(&mut self, bins: &[&Bins]) {
        let count: usize = bins.iter().map(|bins| bins.runs.len()).sum();
        let tiles = entries_of(bins).map(|(_, run)| run.tile as usize + 1).max().unwrap_or(0);
        self.entries.clear();
        if tiles > DENSE * count {
            self.entries.extend(entries_of(bins));
            self.entries.sort_by_key(|(_, run)| run.tile);
            return;
        }
        self.cursors.clear();
        self.cursors.resize(tiles, 0);
        for run in bins.iter().flat_map(|bins| &bins.runs) {
            self.cursors[run.tile as usize] += 1;
        }
        let mut start = 0;
        for cursor in &mut self.cursors {
            start += std::mem::replace(cursor, start);
        }
        self.entries.resize(count, Entry::default());
        for (number, run) in entries_of(bins) {
            let cursor = &mut self.cursors[run.tile as usize];
            self.entries[*cursor] = (number, run);
            *cursor += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.tiles.len()
    }

    /// A listed tile's number in the target, and its runs.
    pub fn get(&self, number: usize) -> (u32, &[Entry]) {
        let (tile, entries) = &self.tiles[number];
        (*tile, &self.entries[entries.clone()])
    }
}
