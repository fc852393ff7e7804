//! Tries the checks on a small crate with one fault at a time.

use crate::rules;
use crate::source;

const TABLE: &str = "# Title\n## Folders\n| folder | job |\n|---|---|\n| `src/high/` | a |\n| `src/low/` | b |\n\
                     | `src/*.rs` | c |\n| `src/os/` | c |\n## Other\n| `src/stray/` | d |\n";
const SOUND_CRATE: [(&str, &str); 7] = [
    ("src/lib.rs", "mod high; mod low; mod os;"),
    ("src/high/mod.rs", "mod left; mod right; pub use left::Left; pub use right::Right; pub struct High;"),
    ("src/high/left.rs", "use super::{High, Right}; pub struct Left(crate::low::Low);"),
    ("src/high/right.rs", "pub struct Right;"),
    ("src/low/mod.rs", "mod inner; pub struct Low;"),
    ("src/low/inner.rs", "use super::Low;"),
    ("src/os/mod.rs", "pub fn id() -> i32 { libc::getpid() }"),
];

/// What all checks find once `addition` is a second line of `file`.
fn faults_with(file: &str, addition: &str) -> Vec<String> {
    let files = |path: &str| {
        let text = SOUND_CRATE.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string());
        if path == file { Some(format!("{}\n{addition}", text.unwrap_or_default())) } else { text }
    };
    let modules = source::read("src/lib.rs", &files);
    let rooms = rules::rooms_in(TABLE);
    let found = [
        rules::without_a_room(&modules, &rooms),
        rules::pointing_up(&modules, &rooms),
        rules::importing_each_other(&modules),
        rules::calling_the_system(&modules),
    ];
    found.into_iter().flatten().collect()
}

#[test]
fn an_import_that_points_up_is_found_however_it_is_written() {
    for code in [
        "use crate::high::Right;",
        "use crate::{os, high::{Right as Other}};",
        "use super::super::high::right::*;",
        "fn make() { let _ = crate::high::Right; }",
        "macro_rules! make { () => { $crate::high::Right }; }",
        "mod deeper { use crate::high::Right; }",
    ] {
        let expected = "src/low/inner.rs:2 imports src/high/right.rs, which is above it";
        assert_eq!(faults_with("src/low/inner.rs", code), [expected], "{code}");
    }
}

#[test]
fn two_files_that_import_each_other_are_found_through_their_parent() {
    for code in ["use super::left::Left;", "use crate::high::Left;", "use super::*; fn take(_: Left) {}"] {
        let expected = "src/high/left.rs:1 and src/high/right.rs:2 import each other";
        assert_eq!(faults_with("src/high/right.rs", code), [expected], "{code}");
    }
}

#[test]
fn a_call_to_the_system_is_found() {
    let expected = "src/low/inner.rs:2 names std::os::fd::OwnedFd outside src/os/";
    assert_eq!(faults_with("src/low/inner.rs", "use std::{io, os::fd::OwnedFd};"), [expected]);
}

#[test]
fn a_folder_that_the_table_lacks_is_found() {
    let modules = source::read("src/lib.rs", &|path| match path {
        "src/lib.rs" => Some("mod stray;".into()),
        "src/stray/mod.rs" => Some(String::new()),
        _ => None,
    });
    let faults = rules::without_a_room(&modules, &rules::rooms_in(TABLE));
    assert_eq!(Vec::from_iter(faults), ["src/stray/ is not in the table of folders"]);
}

#[test]
fn comments_strings_and_tests_import_nothing() {
    for code in [
        "// use crate::high::Right;",
        "/// See [`crate::high::Right`].\nconst TEXT: &str = \"crate::high::Right\";",
        "#[cfg(test)] mod tests { use crate::high::Right; }",
    ] {
        assert_eq!(faults_with("src/low/inner.rs", code), [""; 0], "{code}");
    }
}
