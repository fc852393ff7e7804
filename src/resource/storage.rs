//! Where the bytes of an allocation of at least a page come from.

use super::arena::Piece;
use super::{BorrowedSpan, Span};
use crate::os::mapping::Mapping;

pub enum Storage {
    Piece(Piece),
    File(Mapping),
    Application(Span),
}

impl Storage {
    pub fn bytes(&self) -> BorrowedSpan<'_> {
        match self {
            Storage::Piece(piece) => piece.bytes(),
            Storage::File(mapping) => BorrowedSpan::of_mapping(mapping),
            Storage::Application(span) => span.borrowed(),
        }
    }
}
