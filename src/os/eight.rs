//! Eight floats at once, on the widest vectors that the CPU has. Every form gives the same bits.

use std::ops::{BitAnd, BitOr, Mul, Sub};

const WIDTH: usize = 8;

/// The bits of a float's magnitude that `sort` looks at. The rest make room for its lane, which decides a tie.
const KEY_BITS: i32 = i32::MAX & !LANE_BITS;
const LANE_BITS: i32 = WIDTH as i32 - 1;

/// Some lanes of a word and a float each, moved to the front. Those past `count` mean nothing.
pub struct Sorted {
    pub words: [u32; WIDTH],
    /// Their magnitudes, give or take `SORT_ERROR`.
    pub floats: [f32; WIDTH],
    pub count: usize,
}

/// In units in the last place.
pub const SORT_ERROR: u32 = LANE_BITS as u32;

/// A comparison gives lanes of all ones or all zeros.
pub trait Eight: Copy + Sub<Output = Self> + Mul<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> {
    fn splat(value: f32) -> Self;
    fn load(values: &[f32; WIDTH]) -> Self;
    fn to_array(self) -> [f32; WIDTH];
    /// `other` where the two are equal or either is NaN.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn at_most(self, other: Self) -> Self;
    /// A bit for each lane of a comparison.
    fn bits(self) -> u32;
    /// Keeps the lanes in which the comparison `self` holds, from the largest float to the smallest.
    fn sort(self, words: &[u32; WIDTH], floats: Self) -> Sorted;
}

/// For any CPU.
#[derive(Clone, Copy)]
struct Portable(wide::f32x8);

macro_rules! operator {
    ($vector:ident, $name:ident::$method:ident, |$left:ident, $right:ident| $body:expr) => {
        impl $name for $vector {
            type Output = $vector;

            #[inline(always)]
            fn $method(self, other: $vector) -> $vector {
                let ($left, $right) = (self.0, other.0);
                $vector($body)
            }
        }
    };
}

operator!(Portable, Sub::sub, |left, right| left - right);
operator!(Portable, Mul::mul, |left, right| left * right);
operator!(Portable, BitAnd::bitand, |left, right| left & right);
operator!(Portable, BitOr::bitor, |left, right| left | right);

impl Eight for Portable {
    #[inline]
    fn splat(value: f32) -> Self {
        Portable(value.into())
    }

    #[inline]
    fn load(values: &[f32; WIDTH]) -> Self {
        Portable((*values).into())
    }

    #[inline]
    fn to_array(self) -> [f32; WIDTH] {
        self.0.to_array()
    }

    #[inline]
    fn min(self, other: Self) -> Self {
        Portable(wide::CmpLt::cmp_lt(self.0, other.0).blend(self.0, other.0))
    }

    #[inline]
    fn max(self, other: Self) -> Self {
        Portable(wide::CmpGt::cmp_gt(self.0, other.0).blend(self.0, other.0))
    }

    #[inline]
    fn at_most(self, other: Self) -> Self {
        Portable(wide::CmpLe::cmp_le(self.0, other.0))
    }

    #[inline]
    fn bits(self) -> u32 {
        self.0.move_mask() as u32
    }

    #[inline]
    fn sort(self, words: &[u32; WIDTH], floats: Self) -> Sorted {
        let mut keys = [0; WIDTH];
        let mut count = 0;
        for (lane, float) in floats.to_array().into_iter().enumerate() {
            keys[count] = float.to_bits() as i32 & KEY_BITS | lane as i32;
            count += (self.bits() >> lane & 1) as usize;
        }
        keys[..count].sort_unstable_by_key(|&key| std::cmp::Reverse(key));
        Sorted { words: keys.map(|key| words[(key & LANE_BITS) as usize]), floats: bytemuck::cast(keys), count }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{BitAnd, BitOr, Eight, KEY_BITS, Mul, Sorted, Sub, WIDTH, WithEight};
    use bytemuck::cast;
    use std::arch::x86_64::*;

    /// Only `with_avx2` can name this type, so code that uses it runs only where the CPU has AVX2.
    #[derive(Clone, Copy)]
    struct Avx2(__m256);

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn with_avx2(work: impl WithEight) {
        work.run::<Avx2>();
    }

    macro_rules! avx2 {
        ($intrinsics:expr) => {
            // SAFETY: the CPU has AVX2 wherever `Avx2` is used, and these intrinsics touch no memory.
            unsafe { $intrinsics }
        };
    }

    operator!(Avx2, Sub::sub, |left, right| avx2!(_mm256_sub_ps(left, right)));
    operator!(Avx2, Mul::mul, |left, right| avx2!(_mm256_mul_ps(left, right)));
    operator!(Avx2, BitAnd::bitand, |left, right| avx2!(_mm256_and_ps(left, right)));
    operator!(Avx2, BitOr::bitor, |left, right| avx2!(_mm256_or_ps(left, right)));

    /// One step of a sorting network. Of each lane and its partner, the one in `LATER` gets the smaller key.
    #[inline(always)]
    fn exchange<const LATER: i32>(keys: __m256i, partners: __m256i) -> __m256i {
        avx2!(_mm256_blend_epi32::<LATER>(_mm256_max_epi32(keys, partners), _mm256_min_epi32(keys, partners)))
    }

    /// Batcher's bitonic network, largest first.
    #[inline(always)]
    fn sort_keys(keys: __m256i) -> __m256i {
        const NEIGHBOURS: i32 = 0b10_11_00_01;
        const OTHER_PAIRS: i32 = 0b01_00_11_10;
        const MIRRORED: i32 = 0b00_01_10_11;
        let keys = exchange::<0b1010_1010>(keys, avx2!(_mm256_shuffle_epi32::<NEIGHBOURS>(keys)));
        let keys = exchange::<0b1100_1100>(keys, avx2!(_mm256_shuffle_epi32::<MIRRORED>(keys)));
        let keys = exchange::<0b1010_1010>(keys, avx2!(_mm256_shuffle_epi32::<NEIGHBOURS>(keys)));
        let other_halves = avx2!(_mm256_permute2x128_si256::<1>(keys, keys));
        let keys = exchange::<0b1111_0000>(keys, avx2!(_mm256_shuffle_epi32::<MIRRORED>(other_halves)));
        let keys = exchange::<0b1100_1100>(keys, avx2!(_mm256_shuffle_epi32::<OTHER_PAIRS>(keys)));
        exchange::<0b1010_1010>(keys, avx2!(_mm256_shuffle_epi32::<NEIGHBOURS>(keys)))
    }

    impl Eight for Avx2 {
        #[inline(always)]
        fn splat(value: f32) -> Self {
            Avx2(avx2!(_mm256_set1_ps(value)))
        }

        #[inline(always)]
        fn load(values: &[f32; WIDTH]) -> Self {
            Avx2(cast(*values))
        }

        #[inline(always)]
        fn to_array(self) -> [f32; WIDTH] {
            cast(self.0)
        }

        #[inline(always)]
        fn min(self, other: Self) -> Self {
            Avx2(avx2!(_mm256_min_ps(self.0, other.0)))
        }

        #[inline(always)]
        fn max(self, other: Self) -> Self {
            Avx2(avx2!(_mm256_max_ps(self.0, other.0)))
        }

        #[inline(always)]
        fn at_most(self, other: Self) -> Self {
            Avx2(avx2!(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)))
        }

        #[inline(always)]
        fn bits(self) -> u32 {
            avx2!(_mm256_movemask_ps(self.0)) as u32
        }

        #[inline(always)]
        fn sort(self, words: &[u32; WIDTH], floats: Self) -> Sorted {
            let keys = floats & Avx2(cast([KEY_BITS; WIDTH])) | Avx2(cast([0, 1, 2, 3, 4, 5, 6, 7]));
            // The other lanes get a negative key, and so come last.
            let keys = sort_keys(cast(avx2!(_mm256_blendv_ps(cast([-1; WIDTH]), keys.0, self.0))));
            let words = avx2!(_mm256_permutevar8x32_epi32(cast(*words), keys));
            Sorted { words: cast(words), floats: cast(keys), count: self.bits().count_ones() as usize }
        }
    }
}

/// Work that is written once for every form.
pub trait WithEight {
    fn run<V: Eight>(self);
}

/// Runs the work with AVX2 if that is allowed and the CPU has it.
#[inline]
pub fn run(work: impl WithEight, allows_avx2: bool) {
    #[cfg(target_arch = "x86_64")]
    if allows_avx2 && super::cpu::has_avx2() {
        // SAFETY: the CPU has every instruction set that the function is compiled for.
        return unsafe { avx2::with_avx2(work) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = allows_avx2;
    work.run::<Portable>();
}
