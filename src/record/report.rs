//! The report: one HTML page that needs no other file and runs no script.

use super::journal::{Journal, Kind, Total, program_name};
use crate::stats::STATS;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The longest side of a picture on the page.
pub const PICTURE_SIZE: u32 = 640;
const MAX_ROWS: usize = 100;
/// A second defence, behind `text`.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// Everything that comes from the application goes through here.
fn text(raw: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")]
        .iter()
        .fold(raw.to_owned(), |text, (character, entity)| text.replace(*character, entity))
}

fn milliseconds(time: Duration) -> String {
    format!("{:.2}", time.as_secs_f64() * 1000.0)
}

fn note(words: &str) -> String {
    format!("<p class=note>{words}</p>\n")
}

fn table(headings: &[&str], rows: impl ExactSizeIterator<Item = String>) -> String {
    let rest = rows.len().checked_sub(MAX_ROWS).filter(|&rest| rest > 0);
    let headings: String = headings.iter().map(|heading| format!("<th>{heading}")).collect();
    let rows: String = rows.take(MAX_ROWS).map(|cells| format!("<tr>{cells}\n")).collect();
    let rest = rest.map_or(String::new(), |rest| note(&format!("{rest} more rows are left out.")));
    format!("<table>\n<thead><tr>{headings}\n<tbody>\n{rows}</table>\n{rest}")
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
    format!("<dl>\n{}</dl>\n", figures.map(|(name, value)| format!("<div><dt>{name}<dd>{value}</div>\n")).concat())
}

fn pictures(journal: &Journal) -> String {
    let figures = journal.thumbnails.iter().map(|picture| {
        let (caption, [width, height], data) =
            (text(&picture.caption), picture.size, BASE64_STANDARD.encode(&picture.png));
        format!(
            "<figure><img alt=\"{caption}\" src=\"data:image/png;base64,{data}\">\
             <figcaption>{caption} <span class=note>{width}×{height}</span></figcaption></figure>\n"
        )
    });
    let remark = match (journal.thumbnails.len(), journal.dropped_thumbnails) {
        (0, _) => note("Nothing was presented or drawn in the chosen range."),
        (_, 0) => String::new(),
        (_, dropped) => note(&format!("The first and last of the chosen range. {dropped} between them are left out.")),
    };
    format!("{remark}<div class=pictures>\n{}</div>\n", figures.collect::<String>())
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
    let Some(path) = &crate::settings::SETTINGS.check_file else {
        return note("Not collected. Add <code>--check</code> to <code>vkiln run</code>.");
    };
    let file = std::fs::read(path).unwrap_or_default();
    let row = |line: &[u8]| {
        let finding: serde_json::Value = serde_json::from_slice(line).ok()?;
        let [kind, message] = [finding["kind"].as_str()?, finding["message"].as_str()?].map(text);
        Some(format!("<td class=name>{kind}<td class=name>{message}<td>{}", finding["count"].as_u64().unwrap_or(1)))
    };
    let rows: Vec<String> = file.split(|&byte| byte == b'\n').filter_map(row).collect();
    if rows.is_empty() { note("None.") } else { table(&["Kind", "Finding", "Count"], rows.into_iter()) }
}

pub fn page(journal: &Journal) -> String {
    let sections = [
        ("findings", "Sanitizer findings", findings()),
        ("pictures", "Pictures", pictures(journal)),
        ("passes", "Time by pass", times(journal, Kind::Pass, "Pass")),
        ("shaders", "Time by shader", times(journal, Kind::Shaders, "Pipeline and shaders")),
        ("compiles", "Compiles", times(journal, Kind::Compile, "Routine")),
    ];
    let sections = sections.map(|(id, title, body)| format!("<section id={id}>\n<h2>{title}</h2>\n{body}</section>\n"));
    let (program, style, version) = (text(&program_name()), include_str!("report.css"), env!("CARGO_PKG_VERSION"));
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
         <meta name=viewport content=\"width=device-width\">\n\
         <title>{program} on vkiln</title>\n<style>\n{style}</style>\n<h1>{program}</h1>\n{}{}{}</html>\n",
        note(&format!("vkiln {version}, {}", crate::jit::describe())),
        summary(journal),
        sections.concat(),
    )
}
