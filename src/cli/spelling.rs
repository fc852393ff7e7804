//! Finds `VKILN_*` variables that nothing reads, and the setting that each was meant to be.

use crate::record::ledger;
use crate::table::{self, PREFIX};

/// The starts of the names that vkiln's own build, tests and command use.
const INTERNAL: [&str; 4] = ["VKILN_TEST_", "VKILN_BUILD_ID", "VKILN_ESCAPED_LIBRARY_PATH", ledger::VARIABLE];
/// A name this many edits from a setting's is a slip, and not a variable of the user's own.
const SLIP_DISTANCE: usize = 2;

pub struct Stray {
    pub name: String,
    pub nearest: &'static str,
    pub is_slip: bool,
}

impl Stray {
    pub fn message(&self) -> String {
        format!("{} is no setting, and has no effect. The nearest is {}", self.name, self.nearest)
    }
}

fn examine(name: String) -> Option<Stray> {
    if INTERNAL.iter().any(|start| name.starts_with(start)) || table::ALL.iter().any(|it| it.variable == name) {
        return None;
    }
    let capitals = name.to_uppercase();
    let variables = table::ALL.iter().map(|setting| setting.variable);
    let (distance, nearest) = variables.map(|known| (strsim::damerau_levenshtein(&capitals, known), known)).min()?;
    let is_slip = distance <= SLIP_DISTANCE;
    if is_slip {
        return Some(Stray { name, nearest, is_slip });
    }
    // Further off, a shared start says more than the number of edits: `VKILN_SUBGROUP` means `VKILN_SUBGROUP_SIZE`.
    let rest = capitals.strip_prefix(PREFIX)?;
    let likeness = |known: &str| strsim::jaro_winkler(rest, &known[PREFIX.len()..]);
    let nearest = table::ALL.iter().map(|it| it.variable).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    Some(Stray { name, nearest, is_slip })
}

pub fn strays() -> Vec<Stray> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    // The loader's `VK_` names are near to ours in edits, but never meant to be.
    names.filter(|name| !name.starts_with("VK_")).filter_map(examine).collect()
}
