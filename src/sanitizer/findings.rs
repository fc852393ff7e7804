//! The sanitizer's findings. The first of a kind at a site is reported at once, and its repeats are counted.
//!
//! A *site* says where a finding is in words that stay the same from run to run, so that it can be suppressed.

use super::source::Instruction;
use crate::log::{self, Class, fault};
use crate::os::files::{self, without_signals};
use crate::settings::{Kind, SETTINGS, Suppressions};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::LazyLock;

/// Tells findings apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// Of the module, or else of the site.
    pub hash: u128,
    pub position: u32,
    pub kind: Kind,
}

pub struct Report {
    pub message: String,
    pub site: String,
    pub instruction: Option<Instruction>,
    /// Whether it is an access whose result robust buffer or image access defines.
    pub is_robust: bool,
}

/// A finding's line in `VKILN_CHECK_FILE`.
#[derive(Clone, Copy)]
struct Saved {
    start: u64,
    count: u64,
}

struct Finding {
    message: String,
    /// The members of its JSON object, but for the count.
    members: String,
    count: u64,
    saved: Option<Saved>,
}

/// Those that are suppressed are kept as nothing.
static FINDINGS: Mutex<BTreeMap<Key, Option<Finding>>> = Mutex::new(BTreeMap::new());

static SUPPRESSIONS: LazyLock<Suppressions> = LazyLock::new(|| {
    let Some(path) = &SETTINGS.suppressions else { return Suppressions::default() };
    Suppressions::read(path).unwrap_or_else(|complaint| {
        fault!("ignoring VKILN_SUPPRESSIONS: {complaint}");
        Suppressions::default()
    })
});

/// Has a damaged file of suppressions complained of now, and not at the first finding.
pub fn read_suppressions() {
    LazyLock::force(&SUPPRESSIONS);
}

impl Finding {
    fn new(kind: Kind, report: &Report) -> Finding {
        let text = |text: &str| serde_json::Value::from(text).to_string();
        let (message, site) = (text(&report.message), text(&report.site));
        let mut members = format!("\"kind\":\"{kind}\",\"message\":{message},\"site\":{site}");
        if let Some((file, line)) = report.instruction.as_ref().and_then(Instruction::line) {
            members += &format!(",\"file\":{},\"line\":{line}", text(&file));
        }
        Finding { message: report.message.clone(), members, count: 1, saved: None }
    }

    /// Any count takes the same room, so that it can be brought up to date in place.
    fn line(&self, count: u64) -> String {
        format!("{{{},\"count\":{:<21}\n", self.members, format!("{count}}}"))
    }

    fn append(&mut self, path: &Path) -> io::Result<()> {
        let mut file = File::options().append(true).create(true).open(path)?;
        let line = self.line(self.count);
        file.write_all(line.as_bytes())?;
        // A pipe has no positions, and keeps the first count.
        let start = file.stream_position().ok().and_then(|end| end.checked_sub(line.len() as u64));
        self.saved = start.map(|start| Saved { start, count: self.count });
        Ok(())
    }

    /// Leaves the file alone if the line is no longer in it.
    fn update(&mut self, path: &Path) -> io::Result<()> {
        let Some(Saved { start, count }) = self.saved.take_if(|saved| saved.count != self.count) else { return Ok(()) };
        let file = File::options().read(true).write(true).open(path)?;
        let old = self.line(count);
        let mut found = vec![0; old.len()];
        files::read_exact_at(&file, &mut found, start)?;
        if found == old.as_bytes() {
            files::write_all_at(&file, self.line(self.count).as_bytes(), start)?;
            self.saved = Some(Saved { start, count: self.count });
        }
        Ok(())
    }
}

/// Does nothing unless the kind is asked for. `describe` is called only for the first finding with this key.
pub fn report(key: Key, describe: impl FnOnce() -> Report) {
    let kind = key.kind;
    if !SETTINGS.checks.has(kind) {
        return;
    }
    let mut findings = FINDINGS.lock();
    if let Some(known) = findings.get_mut(&key) {
        if let Some(finding) = known {
            finding.count += 1;
        }
        return;
    }
    let report = describe();
    if SUPPRESSIONS.cover(kind, &report.site, &report.message, report.is_robust) {
        findings.insert(key, None);
        return;
    }
    let finding = findings.entry(key).or_default().insert(Finding::new(kind, &report));
    // The files come first, because a messenger may end the process.
    let saved = SETTINGS.check_file.as_ref().map(|path| (path, without_signals(|| finding.append(path))));
    drop(findings);
    if let Some(instruction) = &report.instruction {
        instruction.save_module();
    }
    log::send(Class::Finding(kind.name()), format_args!("{kind}: {}", report.message));
    for line in report.instruction.iter().flat_map(Instruction::listing) {
        log::print(format_args!("  {line}"));
    }
    if let Some((path, Err(error))) = saved {
        fault!("cannot write VKILN_CHECK_FILE to {path:?}: {error}");
    }
}

/// The same for a finding that only its site tells from others.
pub fn report_at_site(kind: Kind, site: String, describe: impl FnOnce(String) -> Report) {
    let hash = xxhash_rust::xxh3::xxh3_128(site.as_bytes());
    report(Key { hash, position: 0, kind }, || describe(site));
}

/// Brings the counts in `VKILN_CHECK_FILE` up to date.
pub fn save_counts() {
    if let Some(path) = &SETTINGS.check_file {
        // Whoever reads the file may have emptied or removed it.
        for finding in FINDINGS.lock().values_mut().flatten() {
            _ = without_signals(|| finding.update(path));
        }
    }
}

/// Says how often findings were repeated, and forgets them.
pub fn summarize() {
    save_counts();
    let findings = std::mem::take(&mut *FINDINGS.lock());
    for (key, finding) in findings {
        if let Some(Finding { count: count @ 2.., message, .. }) = finding {
            log::print(format_args!("{count} times in all: {}: {message}", key.kind));
        }
    }
}
