//! Comparing results with what was expected.

use super::Rgba;
use std::fmt::Debug;

/// The texels of an image, row by row.
#[derive(PartialEq, Debug)]
pub struct Pixels<T> {
    pub width: u32,
    pub texels: Vec<T>,
}

impl<T: Copy + PartialEq + Debug> Pixels<T> {
    pub fn at(&self, x: u32, y: u32) -> T {
        self.texels[(y * self.width + x) as usize]
    }

    /// Every pixel is what `expected` gives for its (x, y).
    #[track_caller]
    pub fn expect(&self, expected: impl Fn(u32, u32) -> T) {
        self.compare(expected, |actual, expected| actual == expected);
    }

    #[track_caller]
    pub fn compare<E: Debug>(&self, expected: impl Fn(u32, u32) -> E, matches: impl Fn(&T, &E) -> bool) {
        let wrong = |x, y| !matches(&self.at(x, y), &expected(x, y));
        let height = self.texels.len() as u32 / self.width;
        let Some((x, y)) = grid(self.width, height, |x, y| (x, y)).into_iter().find(|&(x, y)| wrong(x, y)) else {
            return;
        };
        let row = |y| (0..self.width.min(64)).map(|x| if wrong(x, y) { 'X' } else { '.' }).collect::<String>();
        let map = (0..height.min(64)).map(row).collect::<Vec<_>>().join("\n");
        panic!("pixel ({x}, {y}) is {:?}, not {:?}. The wrong pixels:\n{map}", self.at(x, y), expected(x, y));
    }
}

impl Pixels<Rgba> {
    /// Every component is within one and a half steps of `expected`, which is on a scale of 0 to 1.
    #[track_caller]
    pub fn expect_near(&self, expected: impl Fn(u32, u32) -> [f32; 4]) {
        let scaled = |x, y| expected(x, y).map(|value| value.clamp(0.0, 1.0) * 255.0);
        self.compare(scaled, |actual, expected| near(&actual.map(f32::from), expected, 1.5));
    }
}

/// `value` of every (x, y), row by row.
pub fn grid<T>(width: u32, height: u32, mut value: impl FnMut(u32, u32) -> T) -> Vec<T> {
    (0..width * height).map(|i| value(i % width, i / width)).collect()
}

pub fn near(actual: &[f32], expected: &[f32], tolerance: f32) -> bool {
    actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance)
}

#[track_caller]
pub fn assert_near(actual: &[[f32; 4]], expected: &[[f32; 4]], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (i, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(near(actual, expected, tolerance), "element {i} is {actual:?}, not {expected:?} ± {tolerance}");
    }
}
