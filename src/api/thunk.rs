//! Makes a C function of an entry point: no panic crosses it, and a `Result` becomes a `VkResult`.
//!
//! The C function has exactly the command's `PFN_` type, so an entry point whose signature differs does not compile.

use crate::log::fault;
use crate::object::Result;
use crate::queue::panic_message;
use ash::vk;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Panics are reported where they are caught, and some are caught on purpose. The library has its own copy of the
/// standard library, so this leaves the application's hook alone.
pub fn silence_panics() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| std::panic::set_hook(Box::new(|panic| crate::log::info!("{panic}"))));
}

/// What a command is dispatched on.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Global,
    Instance,
    Physical,
    Device,
}

/// The type of a command's first parameter, which tells its level.
pub trait FirstParameter {
    const LEVEL: Level;
}

macro_rules! first_parameters {
    ($($type:ty: $level:ident,)*) => {
        $(impl FirstParameter for $type { const LEVEL: Level = Level::$level; })*
    };
}

first_parameters! {
    *const vk::InstanceCreateInfo<'_>: Global,
    *const std::ffi::c_char: Global,
    *mut u32: Global,
    vk::Instance: Instance,
    vk::PhysicalDevice: Physical,
    vk::Device: Device,
    vk::Queue: Device,
    vk::CommandBuffer: Device,
}

/// A type that an entry point may take where the command has `C`: the same, or a reference for a pointer.
pub trait Parameter<C> {
    unsafe fn from_c(argument: C) -> Self;
}

impl<T> Parameter<T> for T {
    unsafe fn from_c(argument: T) -> T {
        argument
    }
}

impl<T> Parameter<*const T> for Option<&T> {
    unsafe fn from_c(argument: *const T) -> Self {
        argument.as_ref()
    }
}

impl<T> Parameter<*const T> for &T {
    unsafe fn from_c(argument: *const T) -> Self {
        argument.as_ref().unwrap_or_else(|| refuse_null(std::any::type_name::<T>()))
    }
}

impl<T> Parameter<*mut T> for &mut T {
    unsafe fn from_c(argument: *mut T) -> Self {
        argument.as_mut().unwrap_or_else(|| refuse_null(std::any::type_name::<T>()))
    }
}

#[cold]
fn refuse_null(type_name: &str) -> ! {
    panic!("a pointer to a {} is null", type_name.rsplit("::").next().unwrap_or(type_name))
}

/// A type that an entry point may return where the command returns `C`.
pub trait Returned<C> {
    const AFTER_PANIC: C;
    fn into_c(self) -> C;
}

impl Returned<vk::Result> for Result {
    const AFTER_PANIC: vk::Result = vk::Result::ERROR_UNKNOWN;

    fn into_c(self) -> vk::Result {
        let Err(error) = self else { return vk::Result::SUCCESS };
        crate::record::note_failed_call(error);
        error
    }
}

impl Returned<vk::PFN_vkVoidFunction> for *const () {
    const AFTER_PANIC: vk::PFN_vkVoidFunction = None;

    fn into_c(self) -> vk::PFN_vkVoidFunction {
        // SAFETY: only the lookups return a pointer, which is null or the address of a function.
        unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(self) }
    }
}

macro_rules! returned_as_it_is {
    ($($type:ty = $zero:expr),*) => {$(
        impl Returned<$type> for $type {
            const AFTER_PANIC: $type = $zero;

            fn into_c(self) -> $type {
                self
            }
        }
    )*};
}

returned_as_it_is!(() = (), u32 = 0, u64 = 0);

#[inline(always)]
fn without_panic<C, R: Returned<C>>(call: impl FnOnce() -> R) -> C {
    catch_unwind(AssertUnwindSafe(|| call().into_c())).unwrap_or_else(|panic| {
        fault!("a call failed: {}", panic_message(&*panic));
        R::AFTER_PANIC
    })
}

/// Gives the function that a closure of the table returns. A C function cannot capture the closure, only name its type.
///
/// # Safety
/// There must have been a value of type `Get`.
#[inline(always)]
unsafe fn function_from<Function, Get: Fn() -> Function + Copy>() -> Function {
    const { assert!(size_of::<Get>() == 0) };
    std::mem::zeroed::<Get>()()
}

/// The C function of an entry point.
#[derive(Clone, Copy)]
pub struct Thunk {
    pub level: Level,
    pub address: *const (),
}

/// Stands for a `PFN_` type. Its methods take a closure that returns the entry point, since an `unsafe fn` is no `Fn`.
pub struct Signature<Pfn>(pub PhantomData<Pfn>);

/// Each parameter has a name, its type in C, and its type in the entry point.
macro_rules! signatures {
    () => {};
    ($name:ident $c:ident $rust:ident, $($names:ident $cs:ident $rusts:ident,)*) => {
        signatures!(@one $c; $name $c $rust, $($names $cs $rusts,)*);
        signatures!($($names $cs $rusts,)*);
    };
    (@one $first:ident; $($name:ident $c:ident $rust:ident,)*) => {
        #[allow(dead_code, reason = "not every number of parameters has commands of both kinds")]
        impl<$($c,)* C> Signature<unsafe extern "system" fn($($c),*) -> C> where $first: FirstParameter {
            pub fn passing_arguments<$($rust: Parameter<$c>,)* R: Returned<C>, Get>(self, _: Get) -> Thunk
            where
                Get: Fn() -> unsafe fn($($rust),*) -> R + Copy,
            {
                unsafe extern "system" fn call<$($c,)* C, $($rust: Parameter<$c>,)* R, Get>($($name: $c),*) -> C
                where
                    R: Returned<C>,
                    Get: Fn() -> unsafe fn($($rust),*) -> R + Copy,
                {
                    without_panic(|| function_from::<_, Get>()($($rust::from_c($name)),*))
                }
                Thunk { level: $first::LEVEL, address: call::<$($c,)* C, $($rust,)* R, Get> as *const () }
            }

            pub fn ignoring_arguments<R: Returned<C>, Get: Fn() -> fn() -> R + Copy>(self, _: Get) -> Thunk {
                unsafe extern "system" fn call<$($c,)* C, R: Returned<C>, Get: Fn() -> fn() -> R + Copy>($(_: $c),*) -> C {
                    without_panic(function_from::<_, Get>())
                }
                Thunk { level: $first::LEVEL, address: call::<$($c,)* C, R, Get> as *const () }
            }
        }
    };
}

signatures! {
    p1 C1 R1, p2 C2 R2, p3 C3 R3, p4 C4 R4, p5 C5 R5, p6 C6 R6, p7 C7 R7, p8 C8 R8, p9 C9 R9, p10 C10 R10, p11 C11 R11,
}

pub struct CommandName {
    pub name: &'static str,
    /// Core versions and extensions without their `VK_`, divided by `|`.
    pub gates: &'static str,
}

pub struct EntryPoint {
    pub thunk: fn() -> Thunk,
    pub names: &'static [CommandName],
}

/// Every `PFN_` type.
pub mod pfn {
    pub use crate::newer::*;
    pub use ash::vk::*;
}

/// A table of entry points. It starts with the method of `Signature` that makes their thunks.
macro_rules! entry_points {
    ($method:ident: $($function:path => $pfn:ident $gates:literal $(, $alias:ident $alias_gates:literal)*;)*) => {{
        use $crate::api::thunk::{CommandName, Signature, pfn};
        &[$(EntryPoint {
            thunk: || Signature::<pfn::$pfn>(std::marker::PhantomData).$method(|| $function),
            names: &[
                CommandName { name: stringify!($pfn).split_at("PFN_".len()).1, gates: $gates },
                $(CommandName { name: stringify!($alias), gates: $alias_gates },)*
            ],
        }),*]
    }};
}

pub(super) use entry_points;
