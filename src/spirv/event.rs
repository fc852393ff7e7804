//! What a shader tells the driver while it runs, for the sanitizer and for `debugPrintfEXT`.
//!
//! An event is a call of `Helper::Event`. Its first rows are the same for all, and its operands follow.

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
        /// `[variable, access, offset, bytes, the variable's offset, whether unwritten memory may be read]`.
        Shared,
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
    }
}
