//! `deqp-runner`'s results, and which of them are regressions.

use crate::{Result, read};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Pass,
    Unsupported,
    ExpectedFailure,
    Failure,
}

fn verdict(status: &str) -> Verdict {
    match status.trim_start_matches("UnexpectedImprovement(").trim_end_matches(')') {
        "Pass" | "Warn" => Verdict::Pass,
        "Skip" => Verdict::Unsupported,
        "ExpectedFail" => Verdict::ExpectedFailure,
        _ => Verdict::Failure,
    }
}

/// Each case's status.
#[derive(Default)]
pub struct Results(BTreeMap<String, String>);

impl Results {
    /// Reads a `results.csv`, or the one in a directory.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::parse(&read(&if path.is_dir() { path.join("results.csv") } else { path.into() })?))
    }

    fn parse(text: &str) -> Self {
        let row = |line: &str| {
            let mut fields = line.split(',').map(String::from);
            fields.next().zip(fields.next())
        };
        Self(text.lines().filter_map(row).collect())
    }

    /// The `cases` that failed unexpectedly, did not run, or passed in `earlier` and now do not.
    pub fn regressions(&self, cases: &[String], earlier: &Self) -> Vec<String> {
        let judge = |case: &String| {
            let status = self.0.get(case).map_or("Missing", String::as_str);
            let passed = earlier.0.get(case).is_some_and(|status| verdict(status) == Verdict::Pass);
            match verdict(status) {
                Verdict::Failure => Some(format!("{status}: {case}")),
                Verdict::Unsupported if passed => Some(format!("No longer supported: {case}")),
                Verdict::ExpectedFailure if passed => Some(format!("No longer passing: {case}")),
                _ => None,
            }
        };
        cases.iter().filter_map(judge).collect()
    }

    pub fn no_longer_failing(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|(_, status)| status.starts_with("UnexpectedImprovement")).map(|(case, _)| case)
    }

    /// The counts for each top-level group.
    pub fn table(&self) -> String {
        let (mut groups, mut total) = (BTreeMap::<&str, [usize; 4]>::new(), [0; 4]);
        for (case, status) in &self.0 {
            groups.entry(case.split('.').nth(1).unwrap_or(case)).or_default()[verdict(status) as usize] += 1;
            total[verdict(status) as usize] += 1;
        }
        let row = |name: &str, cells: [String; 4]| {
            format!("{name:<30}{}\n", cells.map(|cell| format!("{cell:>15}")).concat())
        };
        let rows =
            groups.into_iter().chain([("total", total)]).map(|(name, counts)| row(name, counts.map(|n| n.to_string())));
        row("group", ["pass", "unsupported", "expected fail", "fail"].map(String::from)) + &rows.collect::<String>()
    }
}

#[test]
fn failures_lost_passes_and_missing_cases_are_regressions() {
    let earlier = Results::parse("a,Pass,1\nb,Warn,1\nc,Skip,1\nd,Crash,1\ne,ExpectedFail,1");
    let now =
        Results::parse("a,Warn,1\nb,Skip,1\nc,Skip,1\nd,Crash,1\ne,ExpectedFail,1\nf,UnexpectedImprovement(Pass),1");
    let cases = ["a", "b", "c", "d", "e", "f", "g"].map(String::from);
    assert_eq!(now.regressions(&cases, &earlier), ["No longer supported: b", "Crash: d", "Missing: g"]);
}
