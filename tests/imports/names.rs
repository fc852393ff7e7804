//! Follows a path through aliases, globs and re-exports to the module that defines what it names.

use crate::source::{Modules, Path};

/// Globs may lead in a circle.
const MAX_STEPS: usize = 8;

enum Meaning {
    Module(Path),
    ItemOf(Path),
}

/// Nothing for the names of other crates, of locals and of keywords.
pub fn defining_module(modules: &Modules, from: &Path, path: &[String]) -> Option<Path> {
    // A lone name that a `use` brings is counted there. In lower case, any other is far more often a local than a glob's.
    if let [name] = path
        && name.starts_with(char::is_lowercase)
    {
        return None;
    }
    match resolve(modules, from, path, 0)? {
        Meaning::Module(module) | Meaning::ItemOf(module) => Some(module),
    }
}

fn resolve(modules: &Modules, from: &Path, path: &[String], steps: usize) -> Option<Meaning> {
    let mut module = from.clone();
    for (place, segment) in path.iter().enumerate() {
        match segment.as_str() {
            "crate" => module.clear(),
            "self" => {}
            "super" => _ = module.pop(),
            name => match look_up(modules, &module, name, steps) {
                Some(Meaning::Module(inner)) => module = inner,
                Some(item) => return Some(item),
                None if place == 0 => return None,
                // A macro defines it, or it comes from another crate.
                None => return Some(Meaning::ItemOf(module)),
            },
        }
    }
    Some(Meaning::Module(module))
}

fn look_up(modules: &Modules, path: &Path, name: &str, steps: usize) -> Option<Meaning> {
    let module = modules.get(path)?;
    let child = [&path[..], &[name.into()]].concat();
    if steps == MAX_STEPS {
        None
    } else if modules.contains_key(&child) {
        Some(Meaning::Module(child))
    } else if module.items.contains(name) {
        Some(Meaning::ItemOf(path.clone()))
    } else if let Some(alias) = module.aliases.get(name) {
        resolve(modules, path, alias, steps + 1)
    } else {
        module.globs.iter().find_map(|glob| match resolve_glob(modules, path, glob, steps)? {
            Meaning::Module(source) => look_up(modules, &source, name, steps + 1),
            Meaning::ItemOf(_) => None,
        })
    }
}

/// A glob whose own first name could only come from another glob is another crate's, or an enum's.
fn resolve_glob(modules: &Modules, from: &Path, glob: &[String], steps: usize) -> Option<Meaning> {
    let first = glob.first()?;
    let child = [&from[..], std::slice::from_ref(first)].concat();
    let is_ours = matches!(first.as_str(), "crate" | "self" | "super") || modules.contains_key(&child);
    if is_ours { resolve(modules, from, glob, steps + 1) } else { None }
}
