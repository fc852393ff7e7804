//! What `vkiln run` does with the sanitizer's findings.

use crate::user::*;
use serde_json::{Value, json};

/// A program that leaves two findings, and one of them twice, as the driver would.
const FINDS: [&str; 3] = [
    "sh",
    "-c",
    r#"cat >> "$VKILN_CHECK_FILE" <<END
{"kind":"data-race","message":"writes a[0]","site":"$PWD/my shaders/a.comp:7","file":"$PWD/my shaders/a.comp","line":7,"count":3}
{"kind":"missing-barrier","message":"one","site":"vkCmdFillBuffer after vkCmdCopyBuffer","count":1}
{"kind":"missing-barrier","message":"one","site":"vkCmdFillBuffer after vkCmdCopyBuffer","count":1}
END"#,
];

#[test]
fn check_takes_kinds_or_stands_alone() {
    let user = User::new();
    let setting = |flags: &[&str]| user.vkiln(&["run"]).args(flags).args(["printenv", "VKILN_CHECK"]).text();
    assert_eq!(setting(&["--check"]), "1\n");
    assert_eq!(setting(&["--check", "ALL", "--"]), "all\n");
    assert_eq!(
        setting(&["--check=data-race", "--check", "default, missing-barrier"]),
        "data-race,default,missing-barrier\n"
    );
    user.vkiln(&["run", "--check", "data-race,races", "true"]).fails(2, "all, default, out-of-range");
}

#[test]
fn findings_are_written_in_sarif() {
    let user = User::new();
    user.vkiln(&["run", "--check", "--sarif", "out/log.sarif"]).args(FINDS).fails(1, "3 findings");
    let log: Value = serde_json::from_str(&user.read("out/log.sarif")).unwrap();
    let run = &log["runs"][0];
    let first = &run["results"][0];
    assert_eq!(
        json!([first["ruleId"], first["message"]["text"], first["occurrenceCount"]]),
        json!(["data-race", r"writes a\[0\]", 3])
    );
    let place = json!({ "artifactLocation": { "uri": "my%20shaders/a.comp" }, "region": { "startLine": 7 } });
    assert_eq!(first["locations"][0]["physicalLocation"], place);
    assert!(run["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|rule| rule["id"] == "data-race"));
    user.vkiln(&["run", "--sarif", "log.sarif", "true"]).fails(1, "--sarif needs --check");
}

#[test]
fn suppressions_are_added_once_and_a_damaged_file_is_refused() {
    let user = User::new();
    write(&user.path("known"), "out-of-range: @robust");
    for _ in 0..2 {
        user.vkiln(&["run", "--check", "--suppressions", "known", "--write-suppressions", "known"])
            .args(FINDS)
            .messages(0);
    }
    let text = user.read("known");
    let entries: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let race = format!("data-race: {}:7", user.path("my shaders/a.comp").display());
    assert_eq!(entries, ["out-of-range: @robust", &race, "missing-barrier: vkCmdFillBuffer after vkCmdCopyBuffer"]);

    write(&user.path("known"), "\nout-of-range");
    user.vkiln(&["run", "--check", "--suppressions", "known", "true"]).fails(1, "known:2: expected a kind, a colon");
    user.vkiln(&["run", "--check", "--suppressions", "none", "true"]).fails(1, "cannot read");
}
