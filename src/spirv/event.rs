//! What a shader tells the driver while it runs, for the sanitizer and for `debugPrintfEXT`.
//!
//! An event is a call of `Helper::Event`. Its first rows are the same for all, and its operands follow.

use super::Dimension;
use super::types::ImageType;

/// The running lanes.
pub const MASK_ROW: usize = 0;
/// Those of them that are not helper invocations. Only they draw reports.
pub const REAL_ROW: usize = 1;
/// The position of the instruction in the module.
pub const POSITION_ROW: usize = 2;
/// Three rows that identify the invocation, each stage in its own way.
pub const INVOCATION_ROW: usize = 3;
pub const OPERAND_ROW: usize = 6;

/// Stands in the high word of a buffer's address, with the resource and its usage, if the descriptor is bad. The low
/// word is then the descriptor's index, and the size is zero. So the first access fails, and can say why.
pub const BAD_DESCRIPTOR: u32 = 1 << 31;
/// The bits of that word below the resource.
pub const USAGE_BITS: u32 = 4;

/// What every word of undefined memory holds while `unwritten-memory` is looked for. Read as floats or halves it is close
/// to zero, so a program that ignores it keeps working, and it is no likely count, index or colour.
pub const UNWRITTEN_MARK: u32 = 0x8dc5_13e9;

macro_rules! numbered {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub fn decode(number: u32) -> $name {
                [$($name::$variant),*][number as usize]
            }
        }
    };
}

numbered! {
    /// Each with its operands. A variable is its id, or 0 if that is not known.
    Event {
        /// `[variable, index, count]`: the index is out of range. A runtime array has a count of 0.
        BadIndex,
        /// `[variable, access, address low, address high, size, offset, bytes]`: the access leaves its buffer.
        BadOffset,
        /// `[resource, access, coordinates × 3, level or sample, size × 3, levels or samples, axes, is multisampled,
        /// index]`.
        BadTexel,
        /// `[resource, usage, index]` gives whether the descriptor is good.
        TestDescriptor,
        /// `[resource, usage, index]`: the descriptor is used, and is not good.
        BadDescriptor,
        /// `[access, address low, address high, bytes]` gives the address and size of the buffer, and the offset in it.
        DeviceAddress,
        /// `[variable, access, offset, bytes, the variable's offset, whether unwritten memory may be read,
        /// whether the shader hands off]`.
        Shared,
        /// `[Touch, address low, address high, bytes]`: an access to a buffer or an image.
        Touch,
        /// `[address low, address high, offset, bytes of each, count, the buffer's size]`: of these loaded scalars, one
        /// looks like the mark of unwritten memory.
        Suspect,
        /// `[the load's position, offset, is from shared memory]`: the instruction computes with such a scalar.
        Compute,
        /// `[releases, address low, address high]`, before a barrier or an atomic. The address is what it writes, or 0.
        Release,
        /// `[acquires, address low, address high]`, after one. The address is what it has read, or 0.
        Acquire,
        /// The words of a `Ray` give the address of the structure to trace it through.
        Ray,
        /// `[variable, the position of its maker, whether it is a NaN]`: a float that is not finite leaves the shader.
        NonFinite,
        /// A chunk of a workgroup starts.
        Start,
        /// `[call path]`.
        Barrier,
        SubgroupBarrier,
        /// A chunk of a workgroup ends.
        End,
        /// `[count, words..]`: some of the arguments of the next `Print`.
        Arguments,
        Print,
    }
}

numbered! {
    Access {
        Read,
        Write,
        Atomic,
    }
}

numbered! {
    /// What a shader takes a descriptor for.
    Usage {
        UniformBuffer,
        StorageBuffer,
        Sampler,
        SampledImage,
        StorageImage,
        UniformTexelBuffer,
        StorageTexelBuffer,
        InputAttachment,
        AccelerationStructure,
    }
}

impl Usage {
    pub(super) fn of_image(ty: ImageType) -> Usage {
        match (ty.dimension, ty.storage) {
            _ if ty.subpass => Usage::InputAttachment,
            (Dimension::Buffer, false) => Usage::UniformTexelBuffer,
            (Dimension::Buffer, true) => Usage::StorageTexelBuffer,
            (_, false) => Usage::SampledImage,
            (_, true) => Usage::StorageImage,
        }
    }
}

macro_rules! touch {
    ($($(#[$doc:meta])* $flag:ident,)*) => {
        /// All that is known beforehand of an access to a buffer or an image.
        #[derive(Clone, Copy)]
        pub struct Touch {
            pub usage: Usage,
            $($(#[$doc])* pub $flag: bool,)*
        }

        impl Touch {
            pub fn encode(self) -> u32 {
                let flags = [$(self.$flag),*].into_iter().rev().fold(0, |code, flag| code << 1 | u32::from(flag));
                flags << USAGE_BITS | self.usage as u32
            }

            #[inline]
            pub fn decode(code: u32) -> Touch {
                let [$($flag),*] = std::array::from_fn(|place| code >> USAGE_BITS >> place & 1 != 0);
                Touch { usage: Usage::decode(code & ((1 << USAGE_BITS) - 1)), $($flag),* }
            }
        }
    };
}

touch! {
    writes,
    is_atomic,
    /// Whether it is a bug if the memory is unwritten.
    uses_contents,
    /// Whether races are looked for.
    may_race,
    /// Whether it reads through something that the shader never writes through.
    is_read_only,
    /// Whether the shader's control barriers order buffers and images.
    barriers_order,
    /// Whether the shader has atomics, and releases or acquires.
    hands_off,
    interlocks,
}
