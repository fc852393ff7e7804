//! The report's section of source files, with each line's counts.

use super::{LOCK_PATIENCE, REGISTRY};
use crate::record::shared::html::{self, note, text};
use crate::settings::SETTINGS;
use crate::spirv::{BranchCounts, LineCounts};
use std::collections::BTreeMap;
use std::path::Path;

/// Of all files together. Those with the most work come first.
const MAX_SHOWN_LINES: usize = 20_000;
const HEADINGS: [&str; 7] = ["Line", "Source", "Invocations", "Lanes", "Branches", "Diverged", "Work"];
const LEGEND: &str = "<i>Lanes</i> is how many invocations ran a line together, on average. <i>Diverged</i> is how often \
                      they parted at its branches. <i>Work</i> is its share of all SPIR-V instructions that ran.";

type Lines = BTreeMap<u32, LineCounts>;

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

fn work(lines: &Lines) -> u64 {
    lines.values().map(|line| line.work).sum()
}

fn ways(branch: &BranchCounts) -> String {
    branch.taken.iter().map(u64::to_string).collect::<Vec<_>>().join(" : ")
}

fn cells(LineCounts { count, work, branches }: &LineCounts, all_work: u64) -> String {
    if count.runs == 0 {
        return "<td class=missed>0<td><td><td><td>".into();
    }
    let lanes = count.invocations as f64 / count.runs as f64;
    let has_missed_way = branches.iter().any(|branch| branch.taken.contains(&0));
    let ways = branches.iter().map(ways).collect::<Vec<_>>().join(", ");
    let ways = if has_missed_way { format!("<td class=missed>{ways}") } else { format!("<td>{ways}") };
    let diverged = branches.iter().map(|branch| percent(branch.splits, branch.runs)).fold(0.0, f64::max).min(100.0);
    let diverged = if diverged > 0.0 { format!("<td class=diverged>{diverged:.1}%") } else { "<td>".into() };
    let share = percent(*work, all_work);
    let share = format!("<td class=share style=\"--share:{share:.1}%\">{share:.1}%");
    format!("<td>{}<td>{lanes:.1}{ways}{diverged}{share}", count.invocations)
}

/// Every line of the source, and any further one that has code.
fn rows(source: &str, lines: &Lines, all_work: u64) -> Vec<String> {
    let mut source: BTreeMap<u32, &str> = (1..).zip(source.lines()).collect();
    for &number in lines.keys() {
        source.entry(number).or_default();
    }
    let row = |(number, line): (u32, &str)| {
        let cells = lines.get(&number).map_or("<td><td><td><td><td>".into(), |counts| cells(counts, all_work));
        format!("<td class=note>{number}<td class=\"name code\">{}{cells}", text(line))
    };
    source.into_iter().map(row).collect()
}

fn heading(path: &Path, lines: &Lines, all_work: u64) -> String {
    let reached = lines.values().filter(|line| line.count.invocations > 0).count();
    let share = percent(work(lines), all_work);
    let name = text(&path.to_string_lossy());
    format!(
        "<summary>{name} <span class=note>{reached} of {} lines ran, {share:.1}% of the work</span></summary>",
        lines.len()
    )
}

pub fn section() -> String {
    if SETTINGS.coverage.is_none() {
        return note("Not collected. Add <code>--coverage FILE</code> to <code>vkiln run</code>.");
    }
    let Some(mut registry) = REGISTRY.try_lock_for(LOCK_PATIENCE) else { return String::new() };
    let mut files: Vec<_> = registry.files().into_iter().collect();
    files.sort_by_key(|(_, lines)| std::cmp::Reverse(work(lines)));
    let all_work = files.iter().map(|(_, lines)| work(lines)).sum();

    let mut markup = if files.is_empty() { String::new() } else { note(LEGEND) };
    let mut room = MAX_SHOWN_LINES;
    for (rank, (path, lines)) in files.iter().enumerate() {
        let rows = rows(registry.texts.get(path).map_or("", String::as_str), lines, all_work);
        let shown = rows.len().min(room);
        room -= shown;
        let mut body = html::table(&HEADINGS, rows.iter().take(shown).cloned());
        if shown < rows.len() {
            body += &note(&format!("{} more lines are left out. The lcov file has their counts.", rows.len() - shown));
        }
        let open = if rank == 0 { " open" } else { "" };
        markup += &format!("<details{open}>{}\n{body}</details>\n", heading(path, lines, all_work));
    }
    let without_lines = registry.modules.values().filter(|module| module.paths.is_empty()).count();
    if without_lines > 0 || files.is_empty() {
        markup +=
            &note(&format!("Modules without source lines: {without_lines}. Compile them with debug information."));
    }
    markup
}
