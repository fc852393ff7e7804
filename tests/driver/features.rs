//! The lists in `docs/features.md` are what the device reports. `VKILN_TEST_UPDATE=1` rewrites them.

mod asking;

use crate::harness::*;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/features.md");
const PEER_HEADING: &str = "What lavapipe has and vkiln lacks";

/// Names in lines of at most 120 columns.
fn paragraph(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut lines = vec![String::new()];
    for word in names.into_iter().map(|name| format!("`{name}`")) {
        match lines.last_mut().filter(|line| line.len() + word.len() < 120) {
            Some(line) => *line = format!("{line} {word}").trim_start().to_owned(),
            None => lines.push(word),
        }
    }
    lines.join("\n")
}

fn table_of(limits: vk::PhysicalDeviceLimits) -> String {
    let text = format!("{limits:#?}").replace("\n        ", " ").replace(",\n    ]", " ]");
    let rows = text.lines().filter_map(|line| line.trim().trim_end_matches(',').split_once(": "));
    let rows = rows.map(|(name, value)| format!("\n| {} | {} |", name.replace('_', " "), value.replace(" |", ",")));
    format!("| limit | value |\n|---|---|{}", rows.collect::<String>())
}

/// The bounds of a section's last paragraph, which is the generated one.
fn list_in(page: &str, heading: &str) -> std::ops::Range<usize> {
    let start = page.find(&format!("## {heading}\n")).unwrap_or_else(|| panic!("the page has no {heading}"));
    let end = page[start..].find("\n\n## ").map_or(page.trim_end().len(), |length| start + length);
    page[..end].rfind("\n\n").unwrap() + 2..end
}

#[test]
fn the_page_of_features_is_what_the_device_reports() {
    let gpu = Gpu::unvalidated();
    let written = std::fs::read_to_string(PAGE).unwrap();
    let (mut features, mut extensions) = (asking::features(&gpu), device_extensions(&gpu.instance, gpu.physical));
    let mut limits = gpu.properties.limits;
    // The page lists what there is on Linux, and says how Windows differs.
    if cfg!(windows) {
        for name in &mut extensions {
            assert!(!name.ends_with("_fd"));
            *name = name.replace("_win32", "_fd");
        }
        for (name, is_supported) in &mut features {
            if name.starts_with("sparse") || *name == "shaderResourceResidency" {
                assert!(!*is_supported, "{name}");
                *is_supported = *name != "sparseResidency16Samples";
            }
        }
        assert_eq!(std::mem::replace(&mut limits.sparse_address_space_size, 1 << 40), 0);
    }
    let having = |wanted| features.iter().filter(move |row| *row.1 == wanted).map(|row| row.0);
    let is_offered = |name: &str| features.get(name) == Some(&true) || extensions.iter().any(|offer| offer == name);
    let of_peer = written[list_in(&written, PEER_HEADING)].split_whitespace().map(|name| name.trim_matches('`'));
    let mut page = written.clone();
    for (heading, list) in [
        ("Device extensions", paragraph(&extensions)),
        ("Supported features", paragraph(having(true))),
        ("Unsupported features", paragraph(having(false))),
        ("Limits", table_of(limits)),
        (PEER_HEADING, paragraph(of_peer.filter(|name| !is_offered(name)))),
    ] {
        page.replace_range(list_in(&page, heading), &list);
    }
    if std::env::var_os("VKILN_TEST_UPDATE").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).unwrap() == page, "docs/features.md is stale: run with VKILN_TEST_UPDATE=1");
}

#[test]
fn points_are_as_large_as_vulkan_1_4_requires() {
    let limits = Gpu::new().properties.limits;
    assert!(limits.point_size_range[1] >= 256.0 - limits.point_size_granularity);
}

#[test]
fn formats_that_need_a_conversion_cannot_be_written_by_shaders_or_blits() {
    use vk::{Format, FormatFeatureFlags as Feature};
    let gpu = Gpu::new();
    for format in [Format::R10X6G10X6B10X6A10X6_UNORM_4PACK16, Format::R12X4G12X4B12X4A12X4_UNORM_4PACK16] {
        let features = vulkan!(gpu.instance.get_physical_device_format_properties(gpu.physical, format));
        let features = features.optimal_tiling_features;
        assert!(features.contains(Feature::SAMPLED_IMAGE | Feature::MIDPOINT_CHROMA_SAMPLES));
        assert!(!features.intersects(Feature::COLOR_ATTACHMENT | Feature::STORAGE_IMAGE | Feature::BLIT_DST));
    }
}

#[test]
fn shader_objects_bring_the_commands_of_state_that_the_device_lacks() {
    let gpu = Gpu::new();
    for name in [c"vkCmdSetColorBlendAdvancedEXT", c"vkCmdSetViewportSwizzleNV"] {
        assert!(vulkan!(gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr())).is_some(), "{name:?}");
    }
}
