//! Finds each picture's partner: the file at the same place in the other folder.

use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// One of the two files may not exist.
pub struct Pair {
    pub name: String,
    pub old: PathBuf,
    pub new: PathBuf,
}

/// By the name alone. Formats that cannot be read count too, so that they are not passed over in silence.
pub fn is_picture(path: &Path) -> bool {
    image::ImageFormat::from_path(path).is_ok()
}

fn is_folder(path: &Path) -> Result<bool> {
    Ok(path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir())
}

/// The paths of a folder's pictures within it. Hidden files, such as the `._` ones of macOS, are not pictures.
fn pictures_in(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let is_shown = |it: &walkdir::DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let mut names = BTreeSet::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_shown) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            // A link that leads nowhere or in a circle hides nothing. If it is named as a picture, that is missing.
            Err(error) => match error.path() {
                Some(path) if path.is_symlink() && (error.loop_ancestor().is_some() || !path.exists()) => path.into(),
                _ => return Err(error).with_context(|| format!("cannot list {}", folder.display())),
            },
        };
        if is_picture(&path) {
            names.insert(path.strip_prefix(folder)?.into());
        }
    }
    Ok(names)
}

pub fn find(old: &Path, new: &Path) -> Result<Vec<Pair>> {
    let pair = |name: &Path, old: PathBuf, new: PathBuf| Pair { name: name.to_string_lossy().into(), old, new };
    let [old_name, new_name] = [old, new].map(|path| Path::new(path.file_name().unwrap_or_default()));
    Ok(match (is_folder(old)?, is_folder(new)?) {
        (false, false) => vec![pair(new_name, old.into(), new.into())],
        (true, false) => vec![pair(new_name, old.join(new_name), new.into())],
        (false, true) => vec![pair(old_name, old.into(), new.join(old_name))],
        (true, true) => {
            let names = &pictures_in(old)? | &pictures_in(new)?;
            ensure!(!names.is_empty(), "there is no picture in {} or in {}", old.display(), new.display());
            names.iter().map(|name| pair(name, old.join(name), new.join(name))).collect()
        }
    })
}
