//! Makes a C function of an entry point: no panic crosses it, and a `Result` becomes a `VkResult`.

use crate::log::fault;
use crate::object::Result;
use crate::queue::panic_message;
use ash::vk;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Panics are reported where they are caught, and some are caught on purpose. The library has its own copy of the
/// standard library, so this leaves the application's hook alone.
pub fn silence_panics() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| std::panic::set_hook(Box::new(|panic| crate::log::info!("{panic}"))));
}

pub trait Returned {
    type Abi;
    const AFTER_PANIC: Self::Abi;
    fn into_abi(self) -> Self::Abi;
}

impl Returned for Result {
    type Abi = vk::Result;
    const AFTER_PANIC: vk::Result = vk::Result::ERROR_UNKNOWN;

    fn into_abi(self) -> vk::Result {
        self.inspect_err(|&error| crate::record::note_failed_call(error)).err().unwrap_or(vk::Result::SUCCESS)
    }
}

macro_rules! returned_as_it_is {
    ($($type:ty = $zero:expr),*) => {$(
        impl Returned for $type {
            type Abi = $type;
            const AFTER_PANIC: $type = $zero;

            fn into_abi(self) -> $type {
                self
            }
        }
    )*};
}

returned_as_it_is!(() = (), u32 = 0, u64 = 0, *const () = std::ptr::null());

pub trait Thunk<Arguments> {
    /// The address of a C function that calls this closure, which captures nothing.
    fn address(self) -> *const ();
}

macro_rules! arities {
    ($dollar:tt $($arity:tt: $($name:ident $type:ident)*,)*) => {
        $(impl<Z: Fn($($type),*) -> R + Copy, R: Returned, $($type),*> Thunk<($($type,)*)> for Z {
            fn address(self) -> *const () {
                extern "system" fn call<Z: Fn($($type),*) -> R + Copy, R: Returned, $($type),*>($($name: $type),*) -> R::Abi {
                    const { assert!(size_of::<Z>() == 0) };
                    // SAFETY: the closure has no bytes, is `Copy`, and `address` was given one.
                    let function: Z = unsafe { std::mem::zeroed() };
                    catch_unwind(AssertUnwindSafe(|| function($($name),*).into_abi())).unwrap_or_else(|panic| {
                        fault!("a call failed: {}", panic_message(&*panic));
                        R::AFTER_PANIC
                    })
                }
                call::<Z, R, $($type),*> as *const ()
            }
        })*

        /// The thunk of a function with so many parameters. An `unsafe fn` is no `Fn`, hence the closure.
        macro_rules! thunk_of {
            $(($arity, $dollar function:expr) => {
                // SAFETY: the application keeps the contract of the whole module.
                $crate::api::thunk::Thunk::<($(inferred!($type),)*)>::address(|$($name),*| unsafe { $dollar function($($name),*) })
            };)*
        }
    };
}

/// An inferred type.
macro_rules! inferred {
    ($type:ident) => {
        _
    };
}

arities! { $
    1: a A,
    2: a A b B,
    3: a A b B c C,
    4: a A b B c C d D,
    5: a A b B c C d D e E,
    6: a A b B c C d D e E f F,
    7: a A b B c C d D e E f F g G,
    8: a A b B c C d D e E f F g G h H,
    9: a A b B c C d D e E f F g G h H i I,
    10: a A b B c C d D e E f F g G h H i I j J,
    11: a A b B c C d D e E f F g G h H i I j J k K,
}

#[allow(clippy::single_component_path_imports, reason = "this gives the macros a path")]
pub(super) use {inferred, thunk_of};
