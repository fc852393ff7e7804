//! The helper for atomic operations.

use crate::ir::helper::{Atomic, Rows};
use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

const MASK_ROW: usize = 0;
const BASE_ROW: usize = 1;
const OFFSET_ROW: usize = 3;
const VALUE_ROW: usize = 4;
const MAX_LANES: usize = 64;

/// The numbers of the bits that are set.
fn lanes_in(mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// Asks for a cache line that is about to be written. A locked instruction waits for all that precedes it, so without
/// this the lanes would miss one after the other, and each twice: to read the line, and then to own it.
fn prefetch_to_write<T>(address: *mut T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch of any address has no effect but on the caches.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nostack, preserves_flags, nomem));
    }
}

macro_rules! width {
    ($name:ident, $word:ty, $signed:ty, $float:ty, $atomic:ty, $get:ident, $set:ident) => {
        mod $name {
            use super::*;

            const COMPARATOR_ROW: usize = VALUE_ROW + size_of::<$word>() / 4;

            /// Applies `update` to the old word, the value and the comparator, in each lane of the mask in turn.
            ///
            /// # Safety
            /// The address of each lane in the mask must be valid, and no other thread may use `owned` memory.
            #[inline(always)]
            unsafe fn each_lane(
                operation: Atomic,
                owned: bool,
                rows: &mut Rows,
                update: impl Fn($word, $word, $word) -> $word,
            ) {
                let base = rows.get64(BASE_ROW, 0);
                let mut pointers = [std::ptr::null_mut::<$word>(); MAX_LANES];
                let mut active = 0u64;
                let lanes = rows.row(MASK_ROW).iter().zip(rows.row(OFFSET_ROW)).zip(&mut pointers);
                for (lane, ((&mask, &offset), pointer)) in lanes.enumerate() {
                    let address = base.wrapping_add_signed((offset as i32).into()) as usize;
                    *pointer = std::ptr::with_exposed_provenance_mut(address & !(size_of::<$word>() - 1));
                    active |= u64::from(mask != 0) << lane;
                }
                let update = |rows: &Rows, lane: usize, old: $word| {
                    let comparator =
                        if operation == Atomic::CompareExchange { rows.$get(COMPARATOR_ROW, lane) } else { 0 };
                    update(old, rows.$get(VALUE_ROW, lane), comparator)
                };
                // The results take the place of the mask and the base. Those of idle lanes are zero.
                rows.words[..rows.lanes * (size_of::<$word>() / 4)].fill(0);
                let Some(first) = lanes_in(active).next() else { return };

                if owned {
                    for lane in lanes_in(active) {
                        // SAFETY: the caller vouches for the address, which is aligned and has no other user.
                        let old = unsafe { pointers[lane].replace(update(rows, lane, *pointers[lane])) };
                        rows.$set(0, lane, old);
                    }
                    return;
                }
                // SAFETY: the caller vouches for the address of each lane in the mask, and it is aligned.
                let word = |lane: usize| unsafe { <$atomic>::from_ptr(pointers[lane]) };
                let changes = operation != Atomic::Load;
                if changes && lanes_in(active).all(|lane| pointers[lane] == pointers[first]) {
                    // One locked instruction serves all lanes, which then work out what each would have seen.
                    let all = |old| lanes_in(active).fold(old, |old, lane| update(rows, lane, old));
                    let mut old = word(first).update(SeqCst, Relaxed, all);
                    for lane in lanes_in(active) {
                        rows.$set(0, lane, old);
                        old = update(rows, lane, old);
                    }
                    return;
                }
                for lane in lanes_in(active).filter(|_| changes) {
                    prefetch_to_write(pointers[lane]);
                }
                for lane in lanes_in(active) {
                    let old = match operation {
                        Atomic::Load => word(lane).load(SeqCst),
                        Atomic::Add => word(lane).fetch_add(rows.$get(VALUE_ROW, lane), SeqCst),
                        _ => word(lane).update(SeqCst, Relaxed, |old| update(rows, lane, old)),
                    };
                    rows.$set(0, lane, old);
                }
            }

            fn add_floats(a: $word, b: $word) -> $word {
                const CANONICAL_NAN: $word = <$float>::INFINITY.to_bits() | 1 << (<$float>::MANTISSA_DIGITS - 2);
                let sum = <$float>::from_bits(a) + <$float>::from_bits(b);
                if sum.is_nan() { CANONICAL_NAN } else { sum.to_bits() }
            }

            /// The float that lies further this way: the number if one is NaN, and of two zeros the negative is less.
            fn extreme(old: $word, value: $word, way: Ordering) -> $word {
                let [a, b] = [old, value].map(<$float>::from_bits);
                if b.is_nan() || !a.is_nan() && a.total_cmp(&b) == way { old } else { value }
            }

            /// # Safety
            /// As for `each_lane`.
            pub unsafe fn run(operation: Atomic, owned: bool, rows: &mut Rows) {
                let signed = |word: $word| word as $signed;
                // SAFETY: the caller's promise is passed on.
                unsafe {
                    match operation {
                        Atomic::Load => each_lane(operation, owned, rows, |old, _, _| old),
                        Atomic::Exchange => each_lane(operation, owned, rows, |_, value, _| value),
                        Atomic::CompareExchange => {
                            each_lane(
                                operation,
                                owned,
                                rows,
                                |old, value, wanted| if old == wanted { value } else { old },
                            )
                        }
                        Atomic::Add => each_lane(operation, owned, rows, |old, value, _| old.wrapping_add(value)),
                        Atomic::SMin => each_lane(operation, owned, rows, |a, b, _| signed(a).min(signed(b)) as $word),
                        Atomic::SMax => each_lane(operation, owned, rows, |a, b, _| signed(a).max(signed(b)) as $word),
                        Atomic::UMin => each_lane(operation, owned, rows, |old, value, _| old.min(value)),
                        Atomic::UMax => each_lane(operation, owned, rows, |old, value, _| old.max(value)),
                        Atomic::And => each_lane(operation, owned, rows, |old, value, _| old & value),
                        Atomic::Or => each_lane(operation, owned, rows, |old, value, _| old | value),
                        Atomic::Xor => each_lane(operation, owned, rows, |old, value, _| old ^ value),
                        Atomic::FAdd => each_lane(operation, owned, rows, |old, value, _| add_floats(old, value)),
                        Atomic::FMin => each_lane(operation, owned, rows, |a, b, _| extreme(a, b, Ordering::Less)),
                        Atomic::FMax => each_lane(operation, owned, rows, |a, b, _| extreme(a, b, Ordering::Greater)),
                    }
                }
            }
        }
    };
}
width!(narrow, u32, i32, f32, AtomicU32, get, set);
width!(long, u64, i64, f64, AtomicU64, get64, set64);

/// # Safety
/// The address of each lane in the mask must be valid, and no other thread may use `owned` memory.
pub unsafe fn run(operation: Atomic, wide: bool, owned: bool, rows: &mut Rows) {
    // SAFETY: the caller's promise is passed on.
    unsafe { if wide { long::run(operation, owned, rows) } else { narrow::run(operation, owned, rows) } }
}
