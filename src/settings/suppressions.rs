//! The file of findings that are not to be reported: a line `KIND: PATTERN` for each.
//!
//! A pattern must match the whole of a finding's site or of its message, and `*` in it matches any text.

use super::checks::Kind;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 16 << 20;
/// In place of a pattern: the accesses whose results robust buffer and image access define.
const ROBUST: &str = "@robust";

struct Entry {
    /// Nothing stands for every kind.
    kind: Option<Kind>,
    pattern: String,
}

#[derive(Default)]
pub struct Suppressions(Vec<Entry>);

fn matches(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

impl Entry {
    fn parse(line: &str) -> Result<Entry, String> {
        let (name, pattern) = line.split_once(':').ok_or("expected a kind, a colon and a pattern")?;
        let name = name.trim().to_lowercase();
        let kind = Kind::named(&name);
        if kind.is_none() && name != "*" {
            return Err(format!("{name:?} is no kind: expected * or one of {}", Kind::names()));
        }
        match pattern.trim() {
            "" => Err("the pattern is empty: * matches every finding".into()),
            pattern if pattern.eq_ignore_ascii_case(ROBUST) => Ok(Entry { kind, pattern: ROBUST.into() }),
            pattern => Ok(Entry { kind, pattern: pattern.into() }),
        }
    }
}

impl Suppressions {
    /// The error names the file, and the line that is wrong.
    pub fn read(path: &Path) -> Result<Suppressions, String> {
        let mut text = String::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text));
        if read.map_err(|error| format!("cannot read {}: {error}", path.display()))? as u64 > MAX_BYTES {
            return Err(format!("{} is larger than {} MiB", path.display(), MAX_BYTES >> 20));
        }
        let mut entries = Vec::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim)) {
            if !line.is_empty() && !line.starts_with('#') {
                entries.push(Entry::parse(line).map_err(|fault| format!("{}:{number}: {fault}", path.display()))?);
            }
        }
        Ok(Suppressions(entries))
    }

    pub fn cover(&self, kind: Kind, site: &str, message: &str, is_robust: bool) -> bool {
        let mut entries = self.0.iter().filter(|entry| entry.kind.is_none_or(|own| own == kind));
        entries.any(|Entry { pattern, .. }| {
            is_robust && pattern == ROBUST || matches(pattern, site.trim()) || matches(pattern, message)
        })
    }
}
