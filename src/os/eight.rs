//! Eight floats at once, on the widest vectors that the CPU has. Every form gives the same bits.

use std::ops::{BitAnd, BitOr, Mul, Sub};

const WIDTH: usize = 8;

/// Some lanes of a word and a float each, moved to the front. Those past `count` mean nothing.
pub struct Selected {
    pub words: [u32; WIDTH],
    pub floats: [f32; WIDTH],
    pub count: usize,
}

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
    /// Keeps the lanes in which the comparison `self` holds. `order` lists all lanes, in four bits each from the lowest.
    fn select(self, order: u32, words: &[u32; WIDTH], floats: Self) -> Selected;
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
    fn select(self, order: u32, words: &[u32; WIDTH], floats: Self) -> Selected {
        let mut kept = Selected { words: *words, floats: [0.0; WIDTH], count: 0 };
        let bits = self.bits();
        for rank in 0..WIDTH {
            let lane = (order >> (4 * rank)) as usize % WIDTH;
            kept.words[kept.count] = words[lane];
            kept.floats[kept.count] = floats.to_array()[lane];
            kept.count += (bits >> lane & 1) as usize;
        }
        kept
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{BitAnd, BitOr, Eight, Mul, Selected, Sub, WIDTH, WithEight};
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

    /// For each mask, the numbers of its set bits from the lowest, a byte for each.
    const SET_BITS: [u64; 1 << WIDTH] = {
        let mut table = [0; 1 << WIDTH];
        let mut mask = 1;
        while mask < table.len() {
            table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
            mask += 1;
        }
        table
    };

    operator!(Avx2, Sub::sub, |left, right| avx2!(_mm256_sub_ps(left, right)));
    operator!(Avx2, Mul::mul, |left, right| avx2!(_mm256_mul_ps(left, right)));
    operator!(Avx2, BitAnd::bitand, |left, right| avx2!(_mm256_and_ps(left, right)));
    operator!(Avx2, BitOr::bitor, |left, right| avx2!(_mm256_or_ps(left, right)));

    impl Avx2 {
        /// Each lane takes the one that the low three bits of its index name.
        #[inline(always)]
        fn permuted(self, indices: __m256i) -> Avx2 {
            Avx2(avx2!(_mm256_permutevar8x32_ps(self.0, indices)))
        }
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
        fn select(self, order: u32, words: &[u32; WIDTH], floats: Self) -> Selected {
            let nibbles = cast([0, 4, 8, 12, 16, 20, 24, 28]);
            let order = avx2!(_mm256_srlv_epi32(_mm256_set1_epi32(order as i32), nibbles));
            let kept = self.permuted(order).bits();
            let ranks = avx2!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_BITS[kept as usize] as i64)));
            let lanes = cast(Avx2(cast(order)).permuted(ranks).0);
            Selected {
                words: cast(Avx2(cast(*words)).permuted(lanes).0),
                floats: floats.permuted(lanes).to_array(),
                count: kept.count_ones() as usize,
            }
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
    work.run::<Portable>();
}
