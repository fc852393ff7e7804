//! The timeline, in the Trace Event format that Perfetto and `chrome://tracing` open.

use super::journal::{Event, Journal, Kind};
use super::shared::outcome::program_name;
use serde_json::json;
use std::time::Duration;

fn category(kind: Kind) -> &'static str {
    match kind {
        Kind::Submission => "submission",
        Kind::Pass => "pass",
        Kind::Shaders => "shaders",
        Kind::Compile => "compile",
        Kind::Present => "present",
        Kind::Capture => "capture",
    }
}

pub fn json(journal: &Journal) -> String {
    let pid = journal.process;
    let microseconds = |time: Duration| time.as_nanos() as f64 / 1000.0;
    let program = program_name(&journal.command);
    let process = json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": program}});
    let threads = journal.threads.iter().map(
        |(thread, name)| json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": thread, "args": {"name": name}}),
    );
    let slices = journal.events.iter().map(|Event { kind, name, thread, start, duration, commands }| {
        json!({
            "ph": "X", "cat": category(*kind), "name": name, "pid": pid, "tid": thread,
            "ts": microseconds(*start - journal.start), "dur": microseconds(*duration),
            "args": if *commands == 0 { json!({}) } else { json!({"commands": commands}) },
        })
    });
    let events: Vec<String> =
        [process].into_iter().chain(threads).chain(slices).map(|event| event.to_string()).collect();
    let other = json!({"dropped_events": journal.dropped_events});
    format!("{{\"otherData\":{other},\"traceEvents\":[\n{}\n]}}\n", events.join(",\n"))
}
