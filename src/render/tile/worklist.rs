//! The tiles that a round goes through, each with its runs in the order of the commands.
//!
//! Making the list costs in proportion to the runs and the listed tiles, whatever the size of the framebuffer.

use crate::render::geometry::bins::{Bins, Run};
use std::ops::Range;

/// Counting the runs of each tile beats comparing them while there are no more than so many tiles for each run.
const DENSE: usize = 16;

/// What one job made of one item.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct DrawPart {
    pub job: u32,
    pub item: u32,
}

/// A run, with the number of the job whose bins have it.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub job: u32,
    pub run: Run,
}

impl Entry {
    pub fn part(&self) -> DrawPart {
        DrawPart { job: self.job, item: self.run.item }
    }
}

pub fn count_triangles(entries: &[Entry]) -> usize {
    entries.iter().map(|entry| entry.run.triangles().len()).sum()
}

struct ListedTile {
    number: u32,
    entries: Range<usize>,
}

#[derive(Default)]
pub struct Worklist {
    /// Sorted by tile.
    entries: Vec<Entry>,
    tiles: Vec<ListedTile>,
    /// For each tile, where its next entry goes while they are sorted.
    cursors: Vec<usize>,
}

fn entries_of(bins: &[Bins]) -> impl Iterator<Item = Entry> {
    (0..).zip(bins).flat_map(|(job, bins)| bins.runs.iter().map(move |&run| Entry { job, run }))
}

impl Worklist {
    /// Lists the tiles that have runs, and those of `due`, which ascend. The framebuffer has `tiles`.
    pub fn fill(&mut self, bins: &[Bins], tiles: usize, due: impl Iterator<Item = u32>) {
        self.sort(bins, tiles);
        self.tiles.clear();
        let without_runs = |number| ListedTile { number, entries: 0..0 };
        let mut due = due.peekable();
        let mut start = 0;
        for entries in self.entries.chunk_by(|a, b| a.run.tile == b.run.tile) {
            let number = entries[0].run.tile;
            while let Some(earlier) = due.next_if(|&other| other < number) {
                self.tiles.push(without_runs(earlier));
            }
            due.next_if_eq(&number);
            self.tiles.push(ListedTile { number, entries: start..start + entries.len() });
            start += entries.len();
        }
        self.tiles.extend(due.map(without_runs));
    }

    /// Both ways are stable.
    fn sort(&mut self, bins: &[Bins], tiles: usize) {
        let count: usize = bins.iter().map(|bins| bins.runs.len()).sum();
        // Writing them all in order also takes their lines from the workers at once: see `SharedList`.
        self.entries.clear();
        if tiles > DENSE * count {
            self.entries.extend(entries_of(bins));
            self.entries.sort_by_key(|entry| entry.run.tile);
        } else {
            self.entries.resize(count, Entry::default());
            self.sort_by_counting(bins, tiles);
        }
    }

    fn sort_by_counting(&mut self, bins: &[Bins], tiles: usize) {
        self.cursors.clear();
        self.cursors.resize(tiles, 0);
        for entry in entries_of(bins) {
            self.cursors[entry.run.tile as usize] += 1;
        }
        let mut start = 0;
        for cursor in &mut self.cursors {
            let count = *cursor;
            *cursor = start;
            start += count;
        }
        for entry in entries_of(bins) {
            let cursor = &mut self.cursors[entry.run.tile as usize];
            self.entries[*cursor] = entry;
            *cursor += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.tiles.len()
    }

    pub fn has(&self, number: u32) -> bool {
        self.tiles.binary_search_by_key(&number, |tile| tile.number).is_ok()
    }

    /// A listed tile's number in the framebuffer, and its runs.
    pub fn get(&self, place: usize) -> (u32, &[Entry]) {
        let tile = &self.tiles[place];
        (tile.number, &self.entries[tile.entries.clone()])
    }
}
