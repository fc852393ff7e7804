//! The names of all of the suite's cases, taken from `deqp-vk` once and kept under `target/`.

use crate::{Result, project};
use std::fmt::Write;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// A line for each name: how many bytes it shares with the one before, a space, and the rest.
pub struct Cases(String);

impl Cases {
    pub fn of(deqp: &Path) -> Result<Self> {
        let (program, directory) = (deqp.metadata()?, project("target/cts"));
        let path = directory.join(format!("cases-{}-{}", program.len(), program.mtime()));
        if let Ok(text) = fs::read_to_string(&path) {
            return Ok(Self(text));
        }
        eprintln!("Listing the suite's cases, once for this deqp-vk");
        let mut listing = Command::new(deqp)
            .args(["--deqp-runmode=stdout-caselist", "--deqp-log-filename=/dev/null"])
            .current_dir(deqp.with_file_name(""))
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(listing.stdout.take().expect("it is piped")).lines().map_while(|line| line.ok());
        let cases = Self::from_listing(lines);
        if !listing.wait()?.success() || cases.0.is_empty() {
            return Err(format!("{} did not list its cases", deqp.display()).into());
        }
        fs::create_dir_all(&directory)?;
        let file = tempfile::NamedTempFile::new_in(directory)?;
        fs::write(&file, &cases.0)?;
        file.persist(path)?;
        Ok(cases)
    }

    fn from_listing(lines: impl Iterator<Item = String>) -> Self {
        let (mut text, mut previous) = (String::new(), String::new());
        for line in lines {
            if let Some(name) = line.strip_prefix("TEST: ").filter(|name| name.starts_with("dEQP-VK.")) {
                let shared = name.bytes().zip(previous.bytes()).take_while(|(a, b)| a == b).count();
                writeln!(text, "{shared} {}", &name[shared..]).expect("a string grows");
                name.clone_into(&mut previous);
            }
        }
        Self(text)
    }

    /// Visits the cases in the suite's order.
    pub fn for_each(&self, mut visit: impl FnMut(&str)) {
        let mut name = String::new();
        for (shared, rest) in self.0.lines().filter_map(|line| line.split_once(' ')) {
            name.truncate(shared.parse().unwrap_or(0));
            name.push_str(rest);
            visit(&name);
        }
    }
}

#[test]
fn a_listing_keeps_only_the_main_package_s_cases() {
    let listing =
        "GROUP: dEQP-VK.a\nTEST: dEQP-VK.a.bc\nTEST: dEQP-VK.a.b\nTEST: dEQP-VK.z\nTEST: dEQP-VK-experimental.x";
    let mut names = vec![];
    Cases::from_listing(listing.lines().map(String::from)).for_each(|name| names.push(name.to_string()));
    assert_eq!(names, ["dEQP-VK.a.bc", "dEQP-VK.a.b", "dEQP-VK.z"]);
}
