//! The helper for atomic operations.

use crate::ir::helper::{Atomic, Rows};
use crate::os::cpu::prefetch_to_write;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

macro_rules! width {
    ($name:ident, $word:ty, $signed:ty, $float:ty, $atomic:ty, $get:ident, $set:ident) => {
        /// # Safety
        /// The address of each lane in the mask must be valid.
        unsafe fn $name(operation: Atomic, owned: bool, rows: &mut Rows) {
            const WORDS: usize = size_of::<$word>() / 4;
            let base = rows.get64(1, 0);
            let pointer = |rows: &Rows, lane: usize| {
                let address = base.wrapping_add_signed((rows.get(3, lane) as i32).into()) as usize;
                std::ptr::with_exposed_provenance_mut::<$word>(address & !(size_of::<$word>() - 1))
            };
            // Lanes that all change one word take one locked instruction, and then work out what each would have seen.
            let can_share = !owned && operation != Atomic::Load;
            let active = |rows: &Rows, lane: usize| rows.get(0, lane) != 0;
            let leader = (0..rows.lanes).find(|&lane| can_share && active(rows, lane)).filter(|&first| {
                (first..rows.lanes).all(|lane| !active(rows, lane) || rows.get(3, lane) == rows.get(3, first))
            });
            if can_share && leader.is_none() {
                // A locked instruction waits for its line before the next can ask for one. This asks for all at once.
                for lane in (0..rows.lanes).filter(|&lane| active(rows, lane)) {
                    prefetch_to_write(pointer(rows, lane));
                }
            }
            // Each operation gets a loop of its own, with `update` inlined.
            macro_rules! each_lane {
                ($update:expr) => {{
                    let update = |rows: &Rows, lane: usize, old: $word| -> $word {
                        $update(old, rows.$get(4, lane), rows.$get(4 + WORDS, lane))
                    };
                    let mut shared = leader.map(|first| {
                        let lanes = (first..rows.lanes).filter(|&lane| active(rows, lane));
                        let all = |old| Some(lanes.clone().fold(old, |old, lane| update(rows, lane, old)));
                        // SAFETY: the caller vouches for the address, which is aligned.
                        unsafe { <$atomic>::from_ptr(pointer(rows, first)) }
                            .fetch_update(SeqCst, SeqCst, all)
                            .unwrap_or(0)
                    });
                    for lane in 0..rows.lanes {
                        let (pointer, update) = (pointer(rows, lane), |old| update(rows, lane, old));
                        // SAFETY: as above. Owned memory has no other user.
                        let old = unsafe {
                            match (&mut shared, operation) {
                                _ if !active(rows, lane) => 0,
                                (Some(word), _) => std::mem::replace(word, update(*word)),
                                _ if owned => pointer.replace(update(*pointer)),
                                (_, Atomic::Load) => <$atomic>::from_ptr(pointer).load(SeqCst),
                                (_, Atomic::Add) => <$atomic>::from_ptr(pointer).fetch_add(rows.$get(4, lane), SeqCst),
                                _ => <$atomic>::from_ptr(pointer)
                                    .fetch_update(SeqCst, SeqCst, |old| Some(update(old)))
                                    .unwrap_or(0),
                            }
                        };
                        rows.$set(0, lane, old);
                    }
                }};
            }
            let float = <$float>::from_bits;
            let bits = |x: $float| {
                if x.is_nan() {
                    <$float>::INFINITY.to_bits() | 1 << (<$float>::MANTISSA_DIGITS - 2)
                } else {
                    x.to_bits()
                }
            };
            // The lesser is the number if one is NaN, and the negative one of two zeros.
            let keeps = |old, value, order| {
                float(value).is_nan() || !float(old).is_nan() && float(old).total_cmp(&float(value)) == order
            };
            match operation {
                Atomic::Load => each_lane!(|old, _, _| old),
                Atomic::Exchange => each_lane!(|_, value, _| value),
                Atomic::CompareExchange => {
                    each_lane!(|old, value, comparator| if old == comparator { value } else { old })
                }
                Atomic::Add => each_lane!(|old: $word, value, _| old.wrapping_add(value)),
                Atomic::SMin => each_lane!(|old, value, _| (old as $signed).min(value as $signed) as $word),
                Atomic::SMax => each_lane!(|old, value, _| (old as $signed).max(value as $signed) as $word),
                Atomic::UMin => each_lane!(|old: $word, value, _| old.min(value)),
                Atomic::UMax => each_lane!(|old: $word, value, _| old.max(value)),
                Atomic::And => each_lane!(|old, value: $word, _| old & value),
                Atomic::Or => each_lane!(|old, value: $word, _| old | value),
                Atomic::Xor => each_lane!(|old, value: $word, _| old ^ value),
                Atomic::FAdd => each_lane!(|old, value, _| bits(float(old) + float(value))),
                Atomic::FMin => {
                    each_lane!(|old, value, _| if keeps(old, value, std::cmp::Ordering::Less) { old } else { value })
                }
                Atomic::FMax => {
                    each_lane!(|old, value, _| if keeps(old, value, std::cmp::Ordering::Greater) { old } else { value })
                }
            }
        }
    };
}
width!(narrow, u32, i32, f32, AtomicU32, get, set);
width!(long, u64, i64, f64, AtomicU64, get64, set64);

/// # Safety
/// The address of each lane in the mask must be valid.
pub unsafe fn run(operation: Atomic, wide: bool, owned: bool, rows: &mut Rows) {
    // SAFETY: the caller's promise is passed on.
    unsafe { if wide { long(operation, owned, rows) } else { narrow(operation, owned, rows) } }
}
