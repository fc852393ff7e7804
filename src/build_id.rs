//! The identity of this build.

/// It keys all that an application may store.
pub const BUILD_UUID: [u8; 16] = match u128::from_str_radix(env!("VKILN_BUILD_ID"), 16) {
    Ok(id) => id.to_be_bytes(),
    Err(_) => panic!("the build script writes 32 hexadecimal digits"),
};
