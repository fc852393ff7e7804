//! Sixteen integers at once, on the widest vectors that the CPU has. Arithmetic wraps.

use std::ops::{Add, BitOr, Mul};
use wide::i32x4;

const WIDTH: usize = 16;

pub trait Sixteen: Copy + Add<Output = Self> + Mul<Output = Self> + BitOr<Output = Self> {
    fn splat(value: i32) -> Self;
    fn load(values: [i32; WIDTH]) -> Self;
    fn to_array(self) -> [i32; WIDTH];
    /// A bit for each lane that is negative.
    fn signs(self) -> u32;
    /// The signs of four vectors, by groups of four lanes: first each one's first group, then each one's second, and so on.
    fn signs_by_groups(vectors: [Self; 4]) -> u64;
}

/// Work that is written once for every form. All that it inlines is compiled for the same instructions.
pub trait WithSixteen {
    fn run<V: Sixteen>(self);
}

/// Defines a form as an array of registers, from what one of them can do.
macro_rules! form {
    ($name:ident: [$register:ty; $count:literal], $splat:expr, $add:expr, $multiply:expr, $or:expr, $signs:expr, $signs_of_four:expr) => {
        #[derive(Clone, Copy)]
        struct $name([$register; $count]);

        form!(operator $name, Add::add, $add);
        form!(operator $name, Mul::mul, $multiply);
        form!(operator $name, BitOr::bitor, $or);

        #[allow(unused_unsafe, reason = "only the forms with intrinsics need it")]
        impl Sixteen for $name {
            #[inline(always)]
            fn splat(value: i32) -> Self {
                // SAFETY: a form is used only where the CPU has its instructions.
                $name([unsafe { $splat(value) }; $count])
            }

            #[inline(always)]
            fn load(values: [i32; WIDTH]) -> Self {
                // SAFETY: any bits are valid registers.
                $name(unsafe { std::mem::transmute::<[i32; WIDTH], [$register; $count]>(values) })
            }

            #[inline(always)]
            fn to_array(self) -> [i32; WIDTH] {
                // SAFETY: any bits are valid integers.
                unsafe { std::mem::transmute::<[$register; $count], [i32; WIDTH]>(self.0) }
            }

            #[inline(always)]
            fn signs_by_groups([a, b, c, d]: [Self; 4]) -> u64 {
                let mut bits = 0;
                for at in 0..$count {
                    // SAFETY: as in `splat`.
                    let signs: u64 = unsafe { $signs_of_four(a.0[at], b.0[at], c.0[at], d.0[at]) };
                    bits |= signs << (at * 4 * WIDTH / $count);
                }
                bits
            }

            #[inline(always)]
            fn signs(self) -> u32 {
                let mut bits = 0;
                for (number, register) in self.0.into_iter().enumerate() {
                    // SAFETY: as in `splat`.
                    bits |= (unsafe { $signs(register) } as u32) << (number * WIDTH / $count);
                }
                bits
            }
        }
    };
    (operator $name:ident, $trait:ident::$method:ident, $operation:expr) => {
        #[allow(unused_unsafe, reason = "only the forms with intrinsics need it")]
        impl $trait for $name {
            type Output = $name;

            #[inline(always)]
            fn $method(mut self, other: $name) -> $name {
                for (own, other) in self.0.iter_mut().zip(other.0) {
                    // SAFETY: a form is used only where the CPU has its instructions.
                    *own = unsafe { $operation(*own, other) };
                }
                self
            }
        }
    };
}

#[inline(always)]
fn signs_of_four(a: i32x4, b: i32x4, c: i32x4, d: i32x4) -> u64 {
    (a.move_mask() | b.move_mask() << 4 | c.move_mask() << 8 | d.move_mask() << 12) as u64
}

form!(Portable: [i32x4; 4], i32x4::splat, Add::add, Mul::mul, BitOr::bitor, i32x4::move_mask, signs_of_four);

/// Only the functions here can name these forms, so code that uses one runs only where the CPU has its instructions.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Add, BitOr, Mul, Sixteen, WIDTH, WithSixteen};
    use std::arch::x86_64::*;

    // Packing keeps signs, and works group by group.
    form!(Avx2: [__m256i; 2], _mm256_set1_epi32, _mm256_add_epi32, _mm256_mullo_epi32, _mm256_or_si256,
    |register| _mm256_movemask_ps(_mm256_castsi256_ps(register)),
    |a, b, c, d| {
        let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        _mm256_movemask_epi8(bytes).cast_unsigned().into()
    });
    form!(Avx512: [__m512i; 1], _mm512_set1_epi32, _mm512_add_epi32, _mm512_mullo_epi32, _mm512_or_si512,
        _mm512_movepi32_mask,
        |a, b, c, d| _mm512_movepi8_mask(_mm512_packs_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d))));

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn with_avx2(work: impl WithSixteen) {
        work.run::<Avx2>();
    }

    #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,bmi1,bmi2,popcnt")]
    pub fn with_avx512(work: impl WithSixteen) {
        work.run::<Avx512>();
    }
}

/// A form that this CPU can run.
#[derive(Clone, Copy)]
pub struct Vectors(Form);

#[derive(Clone, Copy)]
enum Form {
    Portable,
    Avx2,
    Avx512,
}

impl Vectors {
    /// The widest that is allowed.
    pub fn widest(allows_avx2: bool, allows_avx512: bool) -> Vectors {
        Vectors(match (allows_avx2 && super::cpu::has_avx2(), allows_avx512 && super::cpu::has_avx512()) {
            (true, true) => Form::Avx512,
            (true, false) => Form::Avx2,
            (false, _) => Form::Portable,
        })
    }

    #[inline]
    pub fn run(self, work: impl WithSixteen) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `widest` found every instruction set that the function is compiled for.
            Form::Avx512 => unsafe { x86::with_avx512(work) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Form::Avx2 => unsafe { x86::with_avx2(work) },
            _ => portably(work),
        }
    }
}

#[inline(never)]
fn portably(work: impl WithSixteen) {
    work.run::<Portable>();
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Line<'a>(&'a mut (u32, u64));

    impl WithSixteen for Line<'_> {
        #[inline(always)]
        fn run<V: Sixteen>(self) {
            let lanes = V::load(std::array::from_fn(|lane| lane as i32));
            let falling = lanes * V::splat(-3) + V::splat(37);
            let rising = lanes + V::splat(-2);
            let four = [falling, rising, V::splat(1 << 30), V::splat(i32::MIN)];
            *self.0 = ((falling | rising).signs(), V::signs_by_groups(four));
        }
    }

    #[test]
    fn every_form_finds_the_negative_lanes() {
        for (avx2, avx512) in [(false, false), (true, false), (true, true)] {
            let mut signs = (0, 0);
            Vectors::widest(avx2, avx512).run(Line(&mut signs));
            assert_eq!(signs, (0b1110_0000_0000_0011, 0xf00e_f000_f000_f030));
        }
    }
}
