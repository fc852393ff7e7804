//! The files of `cts-lists/`: a pattern on each line, `*` for any text, `!` to leave out, `#` for a comment.

use crate::{Result, project, read};
use std::collections::HashMap;

pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|tail| (0..=tail.len()).rev().any(|skip| matches(rest, &tail[skip..])))
}

/// The pattern and the comment of each line that has a pattern.
fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().map(|line| line.split_once('#').unwrap_or((line, "")));
    lines.map(|(pattern, comment)| (pattern.trim(), comment.trim())).filter(|(pattern, _)| !pattern.is_empty())
}

pub fn expected_failures(text: &str) -> Result<Vec<String>> {
    let check = |(pattern, reason): (&str, &str)| match reason {
        "" => Err(format!("the expected failure {pattern} has no reason").into()),
        _ => Ok(pattern.into()),
    };
    entries(text).map(check).collect()
}

/// Each name and pattern is paired with whether it has matched a case.
#[derive(Default)]
pub struct List {
    names: HashMap<String, bool>,
    patterns: Vec<(String, bool)>,
    excluded: Vec<String>,
}

impl List {
    pub fn named(name: &str) -> Result<Self> {
        if name.starts_with("dEQP-VK") {
            return Ok(Self::parse(name));
        }
        let own = project(&format!("cts-lists/{name}.txt"));
        Ok(Self::parse(&read(if own.is_file() { &own } else { name.as_ref() })?))
    }

    fn parse(text: &str) -> Self {
        let mut list = Self::default();
        for (pattern, _) in entries(text) {
            match pattern.strip_prefix('!') {
                Some(excluded) => list.excluded.push(excluded.into()),
                None if pattern.contains('*') => list.patterns.push((pattern.into(), false)),
                None => list.names.extend([(pattern.into(), false)]),
            }
        }
        list
    }

    pub fn select(&mut self, case: &str) -> bool {
        let patterns = self.patterns.iter_mut().filter(|(pattern, _)| matches(pattern, case)).map(|(_, used)| used);
        let mut found = false;
        for used in patterns.chain(self.names.get_mut(case)) {
            (*used, found) = (true, true);
        }
        found && !self.excluded.iter().any(|pattern| matches(pattern, case))
    }

    /// A line that has matched nothing, which is a mistake or a sign of another version of the suite.
    pub fn unmatched(&self) -> Option<&String> {
        let patterns = self.patterns.iter().map(|(pattern, used)| (pattern, used));
        patterns.chain(&self.names).find(|(_, used)| !**used).map(|(pattern, _)| pattern)
    }
}

#[test]
fn a_list_selects_by_name_and_pattern_and_notices_a_dead_line() {
    let mut list = List::parse("# A comment\na.*.fast # and another\nb.exact\n!*.broken.*\nc.*");
    let cases = ["a.x.y.fast", "a.x.faster", "b.exact", "b.exactly", "a.broken.fast"];
    assert_eq!(cases.map(|case| list.select(case)), [true, false, true, false, false]);
    assert_eq!(list.unmatched().unwrap(), "c.*");
}

#[test]
fn every_expected_failure_needs_a_reason() {
    assert!(expected_failures("a.b\n").is_err());
    assert!(!expected_failures(&read(&project("cts-lists/expected-failures.txt")).unwrap()).unwrap().is_empty());
}
