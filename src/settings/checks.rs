//! The kinds of finding, and the choice of them that `VKILN_CHECK` makes.

use super::Switch;
use std::str::FromStr;
use strum::VariantArray;

/// A new kind is a variant here and a row in `Kind::row`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, VariantArray)]
pub enum Kind {
    OutOfRange,
    UnwrittenDescriptor,
    DestroyedDescriptor,
    WrongDescriptorType,
    BadAddress,
    UnwrittenShared,
    SharedRace,
    DivergentBarrier,
    BadRay,
    BadStructure,
    BadShaderRecord,
    RayRecursion,
    MissingBarrier,
    DataRace,
    UnwrittenMemory,
    NonFinite,
}

/// What a kind is a part of, besides its own name.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    /// `default` and `all`.
    Default,
    All,
    /// Nothing: correct programs may have such findings.
    Alone,
}

impl Kind {
    /// Its name, its group, and what it is in a few words.
    const fn row(self) -> (&'static str, Group, &'static str) {
        use {Group::*, Kind::*};
        match self {
            OutOfRange => ("out-of-range", Default, "An access outside a buffer, an image or an array"),
            UnwrittenDescriptor => ("unwritten-descriptor", Default, "A descriptor that was never written is used"),
            DestroyedDescriptor => ("destroyed-descriptor", Default, "A descriptor's object has been destroyed"),
            WrongDescriptorType => ("wrong-descriptor-type", Default, "A descriptor is used as another type"),
            BadAddress => ("bad-device-address", Default, "A device address is outside every live buffer"),
            UnwrittenShared => ("unwritten-shared-memory", Default, "Shared memory is read before it is written"),
            SharedRace => ("shared-memory-race", Default, "Invocations race on shared memory"),
            DivergentBarrier => ("divergent-barrier", Default, "Only some invocations reach a barrier"),
            BadRay => ("bad-ray", Default, "A ray is not finite, or has a bad range or flags"),
            BadStructure => ("bad-acceleration-structure", Default, "A ray's structure is not built, or destroyed"),
            BadShaderRecord => ("bad-shader-record", Default, "A shader record lies outside its table"),
            RayRecursion => ("ray-recursion", Default, "Rays nest deeper than their pipeline allows"),
            MissingBarrier => ("missing-barrier", All, "Nothing orders two commands that touch the same memory"),
            DataRace => ("data-race", All, "Invocations of one command race on a buffer or an image"),
            UnwrittenMemory => ("unwritten-memory", All, "Memory with undefined contents is used"),
            NonFinite => ("non-finite", Alone, "A NaN or an infinity reaches a buffer, an image or an attachment"),
        }
    }

    pub const fn name(self) -> &'static str {
        self.row().0
    }

    pub fn summary(self) -> &'static str {
        self.row().2
    }

    pub fn named(name: &str) -> Option<Kind> {
        Kind::VARIANTS.iter().copied().find(|kind| kind.name() == name)
    }

    /// All the names, for a message.
    pub fn names() -> String {
        Kind::VARIANTS.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name())
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Checks(u32);

impl Checks {
    fn of(is_in: impl Fn(Kind) -> bool) -> Checks {
        Checks(Kind::VARIANTS.iter().filter(|&&kind| is_in(kind)).fold(0, |set, &kind| set | 1 << kind as u32))
    }

    #[inline]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub fn has(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub fn has_any_of(self, kinds: &[Kind]) -> bool {
        kinds.iter().any(|&kind| self.has(kind))
    }

    /// One word of a list.
    pub fn named(word: &str) -> Option<Checks> {
        match word {
            "all" => Some(Checks::of(|kind| matches!(kind.row().1, Group::Default | Group::All))),
            "default" => Some(Checks::of(|kind| kind.row().1 == Group::Default)),
            _ => Kind::named(word).map(|named| Checks::of(|kind| kind == named)),
        }
    }
}

/// From a tidy list with commas. A switch stands for `default`, or for nothing.
impl FromStr for Checks {
    type Err = ();

    fn from_str(text: &str) -> Result<Checks, ()> {
        let mut all = Checks::default();
        for word in text.split(',') {
            let named = match word.parse() {
                Ok(Switch(true)) => Checks::named("default"),
                Ok(Switch(false)) => continue,
                Err(()) => Checks::named(word),
            };
            all.0 |= named.ok_or(())?.0;
        }
        Ok(all)
    }
}
