//! The sanitizer's findings. The first of a kind at an instruction is reported at once, and its repeats are counted.

use crate::log::{self, Class, fault};
use crate::os::files::{self, without_signals};
use crate::settings::SETTINGS;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    OutOfRange,
    UnwrittenDescriptor,
    DestroyedDescriptor,
    WrongDescriptorType,
    BadAddress,
    UnwrittenShared,
    SharedRace,
    DivergentBarrier,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::OutOfRange => "out-of-range",
            Kind::UnwrittenDescriptor => "unwritten-descriptor",
            Kind::DestroyedDescriptor => "destroyed-descriptor",
            Kind::WrongDescriptorType => "wrong-descriptor-type",
            Kind::BadAddress => "bad-device-address",
            Kind::UnwrittenShared => "unwritten-shared-memory",
            Kind::SharedRace => "shared-memory-race",
            Kind::DivergentBarrier => "divergent-barrier",
        }
    }
}

/// The module's hash, the instruction's position, and what is wrong there.
type Site = (u128, u32, Kind);

struct Finding {
    kind: Kind,
    message: String,
    count: u64,
    /// Where its line is in `VKILN_CHECK_FILE`, and the count that it has there.
    saved: Option<(u64, u64)>,
}

static FINDINGS: Mutex<BTreeMap<Site, Finding>> = Mutex::new(BTreeMap::new());

impl Finding {
    /// Any count takes the same room, so that it can be brought up to date in place.
    fn line(&self, count: u64) -> String {
        let (kind, message) = (self.kind.name(), serde_json::Value::from(&self.message[..]));
        format!("{{\"kind\":\"{kind}\",\"message\":{message},\"count\":{:<21}\n", format!("{count}}}"))
    }

    fn append(&mut self, path: &Path) -> io::Result<()> {
        let (mut file, line) = (File::options().append(true).create(true).open(path)?, self.line(self.count));
        file.write_all(line.as_bytes())?;
        // A pipe has no positions, and keeps the first count.
        let start = file.stream_position().ok().and_then(|end| end.checked_sub(line.len() as u64));
        self.saved = start.map(|start| (start, self.count));
        Ok(())
    }

    /// Leaves the file alone if the line is no longer in it.
    fn update(&mut self, path: &Path) -> io::Result<()> {
        let Some((start, count)) = self.saved.take_if(|saved| saved.1 != self.count) else { return Ok(()) };
        let (file, old) = (File::options().read(true).write(true).open(path)?, self.line(count));
        let mut found = vec![0; old.len()];
        files::read_exact_at(&file, &mut found, start)?;
        if found == old.as_bytes() {
            files::write_all_at(&file, self.line(self.count).as_bytes(), start)?;
            self.saved = Some((start, self.count));
        }
        Ok(())
    }
}

pub fn report(site: Site, describe: impl FnOnce() -> String) {
    let mut findings = FINDINGS.lock();
    if let Some(finding) = findings.get_mut(&site) {
        finding.count += 1;
        return;
    }
    let (kind, message) = (site.2, describe());
    let finding = findings.entry(site).or_insert(Finding { kind, message: message.clone(), count: 1, saved: None });
    // The file comes first, because a messenger may end the process.
    let saved = SETTINGS.check_file.as_ref().map(|path| (path, without_signals(|| finding.append(path))));
    drop(findings);
    log::send(Class::Finding(kind.name()), format_args!("{}: {message}", kind.name()));
    if let Some((path, Err(error))) = saved {
        fault!("cannot write VKILN_CHECK_FILE to {path:?}: {error}");
    }
}

/// Brings the counts in `VKILN_CHECK_FILE` up to date.
pub fn save_counts() {
    if let Some(path) = &SETTINGS.check_file {
        // Whoever reads the file may have emptied or removed it.
        for finding in FINDINGS.lock().values_mut() {
            _ = without_signals(|| finding.update(path));
        }
    }
}

/// Says how often findings were repeated, and forgets them.
pub fn summarize() {
    save_counts();
    for finding in std::mem::take(&mut *FINDINGS.lock()).into_values().filter(|finding| finding.count > 1) {
        log::print(format_args!("{} times in all: {}: {}", finding.count, finding.kind.name(), finding.message));
    }
}
