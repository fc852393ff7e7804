//! What a call of a helper passes: *rows* of one word for each lane. They have the arguments on the way in, and the
//! results overwrite them from the first row on. A 64-bit number has its low word in one row and its high one in the next.

/// More than any helper has arguments or results.
pub const MAX_ROWS: usize = 24;

pub struct Rows<'a> {
    pub words: &'a mut [u32],
    pub lanes: usize,
}

impl Rows<'_> {
    pub fn get(&self, row: usize, lane: usize) -> u32 {
        self.words[row * self.lanes + lane]
    }

    pub fn set(&mut self, row: usize, lane: usize, word: u32) {
        self.words[row * self.lanes + lane] = word;
    }

    pub fn get64(&self, row: usize, lane: usize) -> u64 {
        u64::from(self.get(row, lane)) | u64::from(self.get(row + 1, lane)) << 32
    }

    pub fn set64(&mut self, row: usize, lane: usize, bits: u64) {
        self.set(row, lane, bits as u32);
        self.set(row + 1, lane, (bits >> 32) as u32);
    }
}
