//! The form of what applications store: a checksum of the rest, the build's UUID, and then *fields*, each of which
//! starts with its length in four bytes. All numbers are little-endian.
//!
//! What another build wrote, or what has been cut short or altered, has no fields at all.

use super::BUILD_UUID;
use xxhash_rust::xxh3::xxh3_128;

pub struct FieldWriter {
    body: Vec<u8>,
}

impl FieldWriter {
    pub fn new() -> FieldWriter {
        FieldWriter { body: BUILD_UUID.to_vec() }
    }

    pub fn bytes(&mut self, field: &[u8]) {
        self.body.extend((field.len() as u32).to_le_bytes());
        self.body.extend(field);
    }

    pub fn number(&mut self, number: u32) {
        self.bytes(&number.to_le_bytes());
    }

    pub fn finish(self) -> Vec<u8> {
        [&xxh3_128(&self.body).to_le_bytes(), &self.body[..]].concat()
    }
}

pub struct FieldReader<'a> {
    rest: &'a [u8],
}

impl<'a> FieldReader<'a> {
    pub fn new(stored: &'a [u8]) -> Option<FieldReader<'a>> {
        let (checksum, body) = stored.split_first_chunk()?;
        let rest = body.strip_prefix(&BUILD_UUID)?;
        (u128::from_le_bytes(*checksum) == xxh3_128(body)).then_some(FieldReader { rest })
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let (length, tail) = self.rest.split_first_chunk()?;
        let (field, rest) = tail.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        self.rest = rest;
        Some(field)
    }

    pub fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes()?.try_into().ok()?))
    }
}
