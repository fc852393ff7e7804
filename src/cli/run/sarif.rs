//! The sanitizer's findings in SARIF 2.1.0, which code hosts and editors show beside the source.

use super::findings::Finding;
use crate::record::files;
use crate::table::checks::Kind;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::Path;
use strum::VariantArray;

/// A file's name as a URI reference. One inside the working directory becomes relative, as code hosts need.
fn uri(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = Path::new(file).strip_prefix(here).unwrap_or(Path::new(file));
    let escape = |byte: u8| match byte {
        b'/' | b'\\' => "/".into(),
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let escaped: String = path.to_string_lossy().bytes().map(escape).collect();
    if path.is_absolute() { format!("file:///{}", escaped.trim_start_matches('/')) } else { escaped }
}

fn result(finding: &Finding) -> Value {
    let mut location = json!({ "logicalLocations": [{ "fullyQualifiedName": finding.site }] });
    if let Some((file, line)) = &finding.source {
        location["physicalLocation"] =
            json!({ "artifactLocation": { "uri": uri(file) }, "region": { "startLine": line.max(&1) } });
    }
    // Brackets would start a link.
    let text = finding.message.replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": finding.kind,
        "level": "error",
        "message": { "text": text },
        "locations": [location],
        "occurrenceCount": finding.count.max(1),
        "partialFingerprints": { "site/v1": finding.site },
    })
}

pub fn write(path: &Path, findings: &[Finding]) -> Result<()> {
    let rule = |kind: &Kind| json!({ "id": kind.name(), "shortDescription": { "text": kind.summary() } });
    let rules: Vec<_> = Kind::VARIANTS.iter().map(rule).collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "vkiln", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": findings.iter().map(result).collect::<Vec<_>>(),
        }],
    });
    files::replace(path, format!("{log:#}\n").as_bytes())
        .with_context(|| format!("cannot write the findings to {}", path.display()))
}
