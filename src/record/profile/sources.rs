//! Finds the source files that modules name.
//!
//! A name is taken from the process's directory. If a module carries a text that the file there does not have, as a
//! shader that was made at run time does, the text is saved beside the lcov file, so that `genhtml` can show it.

use crate::os::files::without_signals;
use crate::record::shared::files;
use crate::settings::SETTINGS;
use crate::spirv::SpirvShader;
use std::path::{Path, PathBuf};

/// Of a file whose text is shown.
const MAX_BYTES: u64 = 16 << 20;
const MAX_LINES: usize = 1 << 20;

pub struct Source {
    pub path: PathBuf,
    pub text: Option<String>,
}

/// The number and, if it has one, the file's name from a line such as `#line 7 "a.glsl"`.
fn line_directive(line: &str) -> Option<(usize, Option<&str>)> {
    let operands = line.trim().strip_prefix('#')?.trim_start().strip_prefix("line ")?.trim_start();
    let (number, rest) = operands.split_once(char::is_whitespace).unwrap_or((operands, ""));
    Some((number.parse().ok()?, rest.split('"').nth(1)))
}

/// The text with each line of the file `name` at the place that `#line` directives give it.
fn renumbered(text: &str, name: &str) -> String {
    let mut lines = Vec::new();
    let mut number = 1;
    let mut is_own = true;
    for line in text.trim_start_matches('\u{feff}').lines() {
        if let Some((next, file)) = line_directive(line) {
            number = next;
            is_own = file.map_or(is_own, |file| Path::new(file).file_name() == Path::new(name).file_name());
            continue;
        }
        if is_own && (1..=MAX_LINES).contains(&number) {
            lines.resize(lines.len().max(number), "");
            lines[number - 1] = line;
        }
        number = number.saturating_add(1);
    }
    lines.truncate(if is_own { number.saturating_sub(1).max(1) } else { lines.len() });
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}

fn read(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    let bytes = (metadata.is_file() && metadata.len() <= MAX_BYTES).then(|| std::fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// A path of its own for each text, which ends in as much of the name as is safe in any file system.
fn save(name: &str, text: &str) -> Option<PathBuf> {
    const MAX_NAME_CHARACTERS: usize = 60;
    let last_part = name.rsplit(['/', '\\']).next().unwrap_or_default().trim_matches('.');
    let safe = |character: char| if character.is_alphanumeric() || "._-".contains(character) { character } else { '_' };
    let file_name: String = last_part.chars().take(MAX_NAME_CHARACTERS).map(safe).collect();
    let mut directory = std::path::absolute(SETTINGS.coverage.as_ref()?).ok()?;
    directory.add_extension("sources");
    let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
    let path = directory.join(format!("{hash:016x}")).join(if file_name.is_empty() { "shader" } else { &file_name });
    // Other processes may be saving the same text, and Windows cannot replace a file that one of them has open.
    let is_saved = || std::fs::read(&path).is_ok_and(|saved| saved == text.as_bytes());
    (is_saved() || without_signals(|| files::replace(&path, text.as_bytes())).is_ok() || is_saved()).then_some(path)
}

impl Source {
    pub fn find(shader: &SpirvShader, file: u32) -> Source {
        let name = shader.file_name(file);
        let on_disk = read(Path::new(&name));
        let Some(carried) = shader.file_text(file).map(|text| renumbered(&text, &name)) else {
            return Source::named(shader, &name, on_disk);
        };
        if on_disk
            .as_ref()
            .is_some_and(|text| text.trim_start_matches('\u{feff}').trim_end().lines().eq(carried.trim_end().lines()))
        {
            return Source::named(shader, &name, on_disk);
        }
        match save(&name, &carried) {
            Some(path) => Source { path, text: Some(carried) },
            None => Source::named(shader, &name, Some(carried)),
        }
    }

    /// A file that is not there keeps its name as it is, for `genhtml` to look for from another directory.
    fn named(shader: &SpirvShader, name: &str, text: Option<String>) -> Source {
        let path = match std::fs::canonicalize(name) {
            Ok(path) => path,
            Err(_) if name.is_empty() => format!("module-{:032x}", shader.module.hash).into(),
            Err(_) => name.into(),
        };
        Source { path, text }
    }
}

#[cfg(test)]
mod tests {
    use super::renumbered;

    #[test]
    fn lines_stand_where_their_directives_put_them() {
        assert_eq!(renumbered("// a\n// b\n// c\n#line 1\none\r\n# line 3 0\nthree\n", "a"), "one\n// b\nthree\n");
        assert_eq!(renumbered("one\n#line 1 \"b.h\"\nother\n#line 3 \"dir/a\"\nthree", "a"), "one\n\nthree\n");
        assert_eq!(renumbered("one\n#line 99999999999\nfar", "a"), "one\n");
    }
}
