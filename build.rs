//! Gives the build an identity, which stored machine code is keyed by, and sets the library's link flags.

use std::path::Path;
use xxhash_rust::xxh3::Xxh3;

fn hash_tree(path: &Path, hasher: &mut Xxh3) -> std::io::Result<()> {
    if path.is_file() {
        hasher.update(&std::fs::read(path)?);
    } else if path.is_dir() {
        let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| hash_tree(entry, hasher))?;
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    let mut hasher = Xxh3::new();
    for input in ["src", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
        hash_tree(Path::new(input), &mut hasher)?;
    }
    println!("cargo::rustc-env=VKILN_BUILD_ID={:032x}", hasher.digest128());
    // OUT_DIR is `PROFILE/build/PACKAGE/out`. Cargo links the library in `PROFILE/deps`, then compiles the command.
    let out_dir = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let profile_dir = Path::new(&out_dir).ancestors().nth(3).expect("OUT_DIR lies inside the profile's directory");
    let system = std::env::var("CARGO_CFG_TARGET_OS").expect("cargo names the target's system");
    let library = profile_dir.join("deps").join(if system == "windows" { "vkiln.dll" } else { "libvkiln.so" });
    // Octal escapes carry any path through both an assembler's string and a format string.
    let escaped: String = library.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
    println!("cargo::rustc-env=VKILN_ESCAPED_LIBRARY_PATH={escaped}");
    if system == "linux" {
        // Threads and thread-local destructors may outlive `dlclose`, so the library is never unmapped.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    Ok(())
}
