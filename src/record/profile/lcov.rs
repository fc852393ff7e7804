//! The tracefiles of lcov, as its manual page `geninfo` describes them: the records of lines and of branches.

use super::Files;
use crate::record::shared::files::make_parent;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

/// One way of a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    line: u32,
    /// The number of the branch on its line.
    branch: usize,
    number: usize,
}

#[derive(Clone, Default, PartialEq)]
struct Record {
    lines: BTreeMap<u32, u64>,
    ways: BTreeMap<Way, u64>,
}

/// A record for each source file, by its path.
#[derive(Clone, PartialEq)]
pub struct Tracefile(BTreeMap<String, Record>);

impl Record {
    /// Takes in a line of a tracefile, unless it is of another kind or damaged.
    fn add_line(&mut self, line: &str) -> Option<()> {
        let (kind, fields) = line.split_once(':')?;
        let (total, count) = match (kind, &fields.split(',').collect::<Vec<_>>()[..]) {
            ("DA", &[line, count, ..]) => (self.lines.entry(line.parse().ok()?).or_default(), count),
            ("BRDA", &[line, branch, number, count]) => {
                let way = Way { line: line.parse().ok()?, branch: branch.parse().ok()?, number: number.parse().ok()? };
                (self.ways.entry(way).or_default(), count)
            }
            _ => return None,
        };
        *total = total.saturating_add(count.parse().ok()?);
        Some(())
    }

    fn was_reached(&self, way: Way) -> bool {
        self.ways.range(Way { number: 0, ..way }..=Way { number: usize::MAX, ..way }).any(|(_, &count)| count > 0)
    }
}

fn subtract<K: Ord>(counts: &mut BTreeMap<K, u64>, earlier: &BTreeMap<K, u64>) {
    for (key, count) in counts {
        *count = count.saturating_sub(earlier.get(key).copied().unwrap_or(0));
    }
}

impl Tracefile {
    pub const EMPTY: Tracefile = Tracefile(BTreeMap::new());

    pub fn of(files: &Files) -> Tracefile {
        let mut tracefile = Tracefile::EMPTY;
        for (path, lines) in files {
            // The format has no way to escape the end of a line.
            let record = tracefile.0.entry(path.to_string_lossy().replace(char::is_control, "?")).or_default();
            for (&line, counts) in lines {
                record.lines.insert(line, counts.count.invocations);
                for (branch, ways) in counts.branches.iter().enumerate() {
                    let ways = ways.taken.iter().enumerate();
                    record.ways.extend(ways.map(|(number, &taken)| (Way { line, branch, number }, taken)));
                }
            }
        }
        tracefile
    }

    /// What has been counted after `earlier`.
    pub fn since(&self, earlier: &Tracefile) -> Tracefile {
        let mut difference = self.clone();
        for (path, record) in &mut difference.0 {
            if let Some(earlier) = earlier.0.get(path) {
                subtract(&mut record.lines, &earlier.lines);
                subtract(&mut record.ways, &earlier.ways);
            }
        }
        difference
    }

    fn add_text(&mut self, text: &str) {
        let mut record = None;
        for line in text.trim_start_matches('\u{feff}').lines() {
            if let Some(path) = line.strip_prefix("SF:") {
                record = Some(self.0.entry(path.into()).or_default());
            } else if let Some(record) = &mut record {
                record.add_line(line.trim());
            }
        }
    }

    /// Processes take turns by a lock on the file. What cannot be read back, such as a pipe, gets one more tracefile.
    pub fn add_to_file(mut self, path: &Path) -> io::Result<()> {
        if path.metadata().is_ok_and(|old| !old.is_file()) {
            return File::options().append(true).open(path)?.write_all(self.to_string().as_bytes());
        }
        make_parent(path)?;
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        let mut old = Vec::new();
        file.read_to_end(&mut old)?;
        self.add_text(&String::from_utf8_lossy(&old));
        let text = self.to_string();
        file.rewind()?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)
    }
}

fn hits<K>(counts: &BTreeMap<K, u64>) -> usize {
    counts.values().filter(|&&count| count > 0).count()
}

impl fmt::Display for Tracefile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (path, record) in &self.0 {
            writeln!(out, "TN:\nSF:{path}")?;
            for (&way, count) in &record.ways {
                let taken = if record.was_reached(way) { count.to_string() } else { "-".into() };
                writeln!(out, "BRDA:{},{},{},{taken}", way.line, way.branch, way.number)?;
            }
            writeln!(out, "BRF:{}\nBRH:{}", record.ways.len(), hits(&record.ways))?;
            for (line, count) in &record.lines {
                writeln!(out, "DA:{line},{count}")?;
            }
            writeln!(out, "LF:{}\nLH:{}\nend_of_record", record.lines.len(), hits(&record.lines))?;
        }
        Ok(())
    }
}
