//! The report's opening: the command line, how the program ended, and its errors.

use super::html::{note, table, text};
use crate::os::process::{Ending, signal_name};
use std::ffi::OsString;
use std::path::Path;

const SECTION_START: &str = "<section id=outcome>\n";
const SECTION_END: &str = "</section>\n";
/// Half of them are the first, and half the latest: the last error is often the one that ended the program.
const MAX_ERRORS: usize = 1000;

/// The different messages in the order of their coming, each with its count.
#[derive(Default)]
pub struct Errors {
    counted: Vec<(String, u64)>,
    dropped: u64,
}

impl Errors {
    pub const NONE: Errors = Errors { counted: Vec::new(), dropped: 0 };

    /// Says whether the message is new.
    pub fn add(&mut self, message: &str) -> bool {
        if let Some((_, count)) = self.counted.iter_mut().rfind(|(known, _)| known == message) {
            *count += 1;
            return false;
        }
        if self.counted.len() == MAX_ERRORS {
            self.dropped += self.counted.remove(MAX_ERRORS / 2).1;
        }
        self.counted.push((message.into(), 1));
        true
    }

    pub fn count(&self) -> usize {
        self.counted.len()
    }

    fn markup(&self) -> String {
        if self.counted.is_empty() {
            return note("The driver reported no error.");
        }
        let rows = self.counted.iter().map(|(message, count)| format!("<td class=name>{}<td>{count}", text(message)));
        let mut markup = table(&["Error", "Count"], rows);
        if self.dropped > 0 {
            markup += &note(&format!("The first and the last. {} between them are left out.", self.dropped));
        }
        markup
    }
}

fn in_words(ending: Ending) -> String {
    match ending {
        Ending::Unknown => "No exit status: the process was still running, or it crashed or was killed".into(),
        Ending::Exit => "Exited, with a status that only `vkiln run` can tell".into(),
        Ending::Status(status) => format!("Exit status {status}"),
        Ending::Signal(signal) => match signal_name(signal) {
            Some(name) => format!("Ended by signal {signal} ({name})"),
            None => format!("Ended by signal {signal}"),
        },
    }
}

/// One word for a POSIX shell.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A line that a shell would split into the same words.
fn command_line(words: &[OsString]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "-_./=:,+%@".contains(it));
    let words = words.iter().map(|word| word.to_string_lossy());
    words.map(|word| if is_plain(&word) { word.into() } else { quote(&word) }).collect::<Vec<_>>().join(" ")
}

/// The name of a command's program, without its directory.
pub fn program_name(command: &[OsString]) -> String {
    let name = command.first().and_then(|program| Path::new(program).file_name());
    name.unwrap_or_default().to_string_lossy().into()
}

pub fn title(command: &[OsString]) -> String {
    format!("{} on vkiln", program_name(command))
}

pub fn section(command: &[OsString], ending: Ending, errors: &Errors) -> String {
    let verdict =
        if matches!(ending, Ending::Status(0) | Ending::Exit) && errors.count() == 0 { "good" } else { "bad" };
    let command = text(&command_line(command));
    let ending = in_words(ending);
    let errors = errors.markup();
    format!("{SECTION_START}<pre>{command}</pre>\n<p class=\"verdict {verdict}\">{ending}</p>\n{errors}{SECTION_END}")
}

/// Gives a page another opening. Users' text cannot imitate the tags, since it has no `<`.
pub fn with_section(page: &str, section: &str) -> Option<String> {
    let (before, rest) = page.split_once(SECTION_START)?;
    let (_, after) = rest.split_once(SECTION_END)?;
    Some([before, section, after].concat())
}
