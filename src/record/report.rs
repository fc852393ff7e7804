//! The report: one HTML page that needs no other file and runs no script.

use super::gallery::{Gallery, Thumbnail, UniformTarget};
use super::journal::{ERRORS, Journal, Kind, Total};
use super::shared::html::{self, note, text};
use super::shared::outcome;
use crate::settings::SETTINGS;
use crate::stats::STATS;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const MAX_ROWS: usize = 100;

fn milliseconds(time: Duration) -> String {
    format!("{:.2}", time.as_secs_f64() * 1000.0)
}

fn table(headings: &[&str], rows: impl ExactSizeIterator<Item = String>) -> String {
    let left_out = rows.len().saturating_sub(MAX_ROWS);
    let mut markup = html::table(headings, rows.take(MAX_ROWS));
    if left_out > 0 {
        markup += &note(&format!("{left_out} more rows are left out."));
    }
    markup
}

fn summary(journal: &Journal) -> String {
    let total = |kind| journal.ranking(kind).first().map(|row| row.1).unwrap_or_default();
    let figures = [
        ("Frames", total(Kind::Present).count.to_string()),
        ("Submissions", total(Kind::Submission).count.to_string()),
        ("Draws", STATS.draws.load(Relaxed).to_string()),
        ("Dispatches", STATS.dispatches.load(Relaxed).to_string()),
        ("Queue time, ms", milliseconds(total(Kind::Submission).time)),
        ("Routines compiled", STATS.routines_compiled.load(Relaxed).to_string()),
        ("Compile time, ms", milliseconds(journal.compiling)),
        ("Disk and pipeline cache hits", STATS.routines_loaded.load(Relaxed).to_string()),
        ("Memory cache hits", STATS.routine_cache_hits.load(Relaxed).to_string()),
    ];
    note(&format!("vkiln {}, {}", env!("CARGO_PKG_VERSION"), crate::jit::describe())) + &html::figures(&figures)
}

fn figure(Thumbnail { title, details, png }: &Thumbnail) -> String {
    let image = html::image(title, png);
    format!(
        "<figure>{image}<figcaption>{} <span class=note>{}</span></figcaption></figure>\n",
        text(title),
        text(details)
    )
}

fn uniform_targets(targets: &[(UniformTarget, u64)]) -> String {
    if targets.is_empty() {
        return String::new();
    }
    let row = |(UniformTarget { pass, details, value }, count): &(UniformTarget, u64)| {
        format!("<td class=name>{}<td class=name>{}<td>{value}<td>{count}", text(pass), text(details))
    };
    let table = table(&["Pass", "Attachment", "Value", "Times"], targets.iter().map(row));
    format!(
        "<details><summary>Targets that hold one value everywhere: {}</summary>\n{table}</details>\n",
        targets.len()
    )
}

fn pictures(gallery: &Gallery) -> String {
    let remark = if gallery.thumbnails.is_empty() && gallery.uniform_targets.is_empty() {
        note("Nothing was presented or drawn in the chosen range.")
    } else if gallery.dropped_thumbnails > 0 {
        let dropped = gallery.dropped_thumbnails;
        note(&format!("The first and last of the chosen range. {dropped} between them are left out."))
    } else {
        String::new()
    };
    let figures: String = gallery.thumbnails.iter().map(figure).collect();
    format!("{remark}<div class=pictures>\n{figures}</div>\n{}", uniform_targets(&gallery.uniform_targets))
}

fn times(journal: &Journal, kind: Kind, subject: &str) -> String {
    let rows = journal.ranking(kind);
    let whole = rows.iter().map(|row| row.1.time).sum::<Duration>().max(Duration::from_nanos(1));
    let row = |&(name, Total { count, commands, time, compiling }): &(&str, Total)| {
        let share = 100.0 * time.div_duration_f64(whole);
        let work = if kind == Kind::Compile {
            String::new()
        } else {
            format!("<td>{commands}<td>{}", milliseconds(compiling))
        };
        let bar = format!("<td class=share style=\"--share:{share:.1}%\">{share:.1}%");
        format!("<td class=name>{}<td>{count}{work}<td>{}{bar}", text(name), milliseconds(time))
    };
    match kind {
        _ if rows.is_empty() => note("None."),
        Kind::Compile => table(&[subject, "Variants", "Total, ms", "Share"], rows.iter().map(row)),
        _ => table(&[subject, "Runs", "Commands", "Compiling, ms", "Total, ms", "Share"], rows.iter().map(row)),
    }
}

/// The sanitizer's file has a line of JSON for each finding. A line that another process is still writing is skipped.
fn findings() -> String {
    let Some(path) = &SETTINGS.check_file else {
        return note("Not collected. Add <code>--check</code> to <code>vkiln run</code>.");
    };
    let file = std::fs::read(path).unwrap_or_default();
    let row = |line: &[u8]| {
        let finding: serde_json::Value = serde_json::from_slice(line).ok()?;
        let [kind, message] = [finding["kind"].as_str()?, finding["message"].as_str()?].map(text);
        let site = text(finding["site"].as_str().unwrap_or_default());
        Some(format!(
            "<td class=name>{kind}<td class=name>{site}<td class=name>{message}<td>{}",
            finding["count"].as_u64().unwrap_or(1)
        ))
    };
    let rows: Vec<String> = file.split(|&byte| byte == b'\n').filter_map(row).collect();
    if rows.is_empty() { note("None.") } else { table(&["Kind", "Site", "Finding", "Count"], rows.into_iter()) }
}

pub fn page(journal: &Journal) -> String {
    let sections = [
        ("findings", "Sanitizer findings", findings()),
        ("pictures", "Pictures", pictures(&journal.gallery)),
        ("totals", "Totals", summary(journal)),
        ("passes", "Time by pass", times(journal, Kind::Pass, "Pass")),
        ("shaders", "Time by shader", times(journal, Kind::Shaders, "Pipeline and shaders")),
        ("source", "Shader coverage", super::profile::section()),
        ("compiles", "Compiles", times(journal, Kind::Compile, "Routine")),
    ];
    let sections = sections.map(|(id, title, body)| format!("<section id={id}>\n<h2>{title}</h2>\n{body}</section>\n"));
    let opening = outcome::section(&journal.command, journal.ending, &ERRORS.lock());
    html::page(&outcome::title(&journal.command), include_str!("report.css"), &(opening + &sections.concat()))
}
