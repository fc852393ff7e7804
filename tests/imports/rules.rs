//! The rules that imports keep. Each check gives a line for each place that breaks its rule.

use crate::names::defining_module;
use crate::source::{Modules, Path};
use std::collections::{BTreeMap, BTreeSet};

/// The row of the files that lie directly in `src/`.
const LOOSE_FILES: &str = "src/*.rs";
const SYSTEM_ROOM: &str = "src/os/";
const SYSTEM_PATHS: [&[&str]; 5] = [&["libc"], &["rustix"], &["std", "os"], &["std", "arch"], &["core", "arch"]];

/// The first column of the table under the heading "Folders", from the top down.
pub fn rooms_in(architecture: &str) -> Vec<String> {
    let section = architecture.split("\n## ").find(|section| section.starts_with("Folders")).expect("a section");
    let cells = section.lines().filter_map(|line| line.strip_prefix("| `")?.split_once('`'));
    cells.map(|(room, _)| room.into()).collect()
}

fn room_of(file: &str) -> String {
    match file.split('/').collect::<Vec<_>>()[..] {
        ["src", folder, _, ..] => format!("src/{folder}/"),
        _ => LOOSE_FILES.into(),
    }
}

struct Import<'a> {
    from: &'a Path,
    to: Path,
    line: usize,
}

fn imports(modules: &Modules) -> impl Iterator<Item = Import<'_>> {
    modules.iter().flat_map(move |(from, module)| {
        module.mentions.iter().filter_map(move |mention| {
            Some(Import { from, to: defining_module(modules, from, &mention.path)?, line: mention.line })
        })
    })
}

pub fn without_a_room(modules: &Modules, rooms: &[String]) -> BTreeSet<String> {
    let unknown = modules.values().map(|module| room_of(&module.file)).filter(|room| !rooms.contains(room));
    unknown.map(|room| format!("{room} is not in the table of folders")).collect()
}

pub fn pointing_up(modules: &Modules, rooms: &[String]) -> BTreeSet<String> {
    let row = |file: &str| rooms.iter().position(|room| *room == room_of(file));
    let mut first_lines = BTreeMap::new();
    for Import { from, to, line } in imports(modules) {
        let (importer, imported) = (&modules[from].file, &modules[&to].file);
        // The crate's root stands above all rooms.
        if !from.is_empty() && !to.is_empty() && row(imported) < row(importer) {
            first_lines.entry((importer, imported)).or_insert(line);
        }
    }
    let describe = |((importer, imported), line)| format!("{importer}:{line} imports {imported}, which is above it");
    first_lines.into_iter().map(describe).collect()
}

/// A module and those inside it may import each other.
pub fn importing_each_other(modules: &Modules) -> BTreeSet<String> {
    let mut first_lines = BTreeMap::new();
    for Import { from, to, line } in imports(modules) {
        let (importer, imported) = (&modules[from].file, &modules[&to].file);
        if !are_kin(importer, imported) {
            first_lines.entry((importer, imported)).or_insert(line);
        }
    }
    let mut faults = BTreeSet::new();
    for (&(one, other), line) in first_lines.iter().filter(|((one, other), _)| one < other) {
        if let Some(other_line) = first_lines.get(&(other, one)) {
            faults.insert(format!("{one}:{line} and {other}:{other_line} import each other"));
        }
    }
    faults
}

fn are_kin(one: &str, other: &str) -> bool {
    let holds = |outer: &str, inner: &str| {
        let folder = ["/mod.rs", "/lib.rs", "/main.rs", ".rs"].iter().find_map(|ending| outer.strip_suffix(ending));
        folder.is_some_and(|folder| inner.starts_with(&format!("{folder}/")))
    };
    one == other || holds(one, other) || holds(other, one)
}

pub fn calling_the_system(modules: &Modules) -> BTreeSet<String> {
    let mut faults = BTreeSet::new();
    for module in modules.values().filter(|module| !module.file.starts_with(SYSTEM_ROOM)) {
        for mention in &module.mentions {
            let path: Vec<&str> = mention.path.iter().map(String::as_str).collect();
            if SYSTEM_PATHS.iter().any(|system| path.starts_with(system)) {
                faults.insert(format!(
                    "{}:{} names {} outside {SYSTEM_ROOM}",
                    module.file,
                    mention.line,
                    path.join("::")
                ));
            }
        }
    }
    faults
}
