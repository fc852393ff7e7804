//! The report and the page of a comparison, as Chromium shows them.

use crate::compare::{MARKUP, write_folders};
use crate::user::*;

const CHROMIUM_FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    "--dump-dom",
];

/// What `inspector.html` finds in `report.html` and `vkiln-compare.html`.
fn inspect(user: &User) -> Value {
    write(&user.path("inspector.html"), include_str!("inspector.html"));
    let mut chromium = user.program("chromium");
    // Its sockets need a short path, and it has no use for the tests' loader.
    chromium.args(CHROMIUM_FLAGS).arg("--user-data-dir=profile").env_remove("TMPDIR").env_remove("LD_LIBRARY_PATH");
    // SAFETY: `geteuid` has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        chromium.arg("--no-sandbox");
    }
    let page = chromium.arg(user.path("inspector.html")).text();
    let results = page.split("<xmp>").nth(1).and_then(|rest| rest.split("</xmp>").next());
    serde_json::from_str(results.unwrap()).unwrap_or_else(|error| panic!("{error} in {page}"))
}

#[test]
fn the_pages_show_their_pictures_and_keep_names_as_text() {
    let user = User::new();
    write_folders(&user);
    user.vkiln(&["compare", "old", "new", "--tolerance", "1"]).ends_with_status(1);
    let script = "\"$0\" demo --size 64x36; exit 3";
    let mut run = user.vkiln(&["run", "--report", "report.html", "sh", "-c", script, VKILN, MARKUP]);
    run.env("VKILN_TIER", MARKUP).ends_with_status(3);

    let seen = inspect(&user);
    for page in [&seen["report"], &seen["comparison"]] {
        assert_eq!(page["foreign_elements"], 0, "{page}");
        assert_eq!(page["is_wider_than_a_phone"], false, "{page}");
        assert!(page["pictures"].as_array().unwrap().iter().all(|it| it["colors"].as_u64() > Some(1)), "{page}");
    }
    let first_screen = seen["report"]["first_screen"].as_str().unwrap();
    expect_parts(first_screen, &["sh -c", "<img src=x", "Exit status 3", "ignoring VKILN_TIER"]);
    let captions = seen["report"]["pictures"].to_string();
    expect_parts(&captions, &["Depth, D16_UNORM", "Colour 0, R16G16B16A16_SFLOAT, 64×36", "brightened"]);

    let comparison = &seen["comparison"];
    expect_parts(comparison["first_screen"].as_str().unwrap(), &["Failed: 1 unreadable, 2 without a partner"]);
    let order = ["cut.png", "added.png", "gone.png", "short.png", "below/b-heavy.PNG", "a-slight.png", MARKUP];
    assert_eq!(comparison["headings"], json!(order));
    assert_eq!(comparison["pictures"].as_array().unwrap().len(), 1 + 1 + 1 + 2 + 3 * 3);
    assert_eq!(seen["blinking_overlaps"], json!([false, true]));
    assert_eq!(seen["identical_is_shown"], json!([false, true]));
}
