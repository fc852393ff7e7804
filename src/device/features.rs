//! Which features the device has. Every member of a known structure is supported unless it is named here.

use super::feature_structures::STRUCTURES;
use ash::vk;

/// A name that ends with `*` stands for all that start so.
const UNSUPPORTED: &[&str] = &[
    "sparseResidency16Samples protectedMemory textureCompressionASTC_HDR",
    "bufferDeviceAddressCaptureReplay bufferDeviceAddressMultiDevice descriptorBufferCaptureReplay",
    "shaderBufferFloat16* shaderSharedFloat16*",
    "extendedDynamicState3Conservative* extendedDynamicState3ExtraPrimitive*",
    "extendedDynamicState3Viewport* extendedDynamicState3Coverage*",
    "extendedDynamicState3Representative* extendedDynamicState3ShadingRate*",
    "fragmentShaderShadingRateInterlock unifiedImageLayoutsVideo",
];

/// Whether a feature or an extension is offered.
pub fn is_offered(name: &str) -> bool {
    let matches = |word: &str| word.strip_suffix('*').map_or(word == name, |start| name.starts_with(start));
    !UNSUPPORTED.iter().flat_map(|row| row.split(' ')).any(matches)
}

/// The names of a feature structure's members, in order. There are none if the structure is unknown.
pub fn members(structure: vk::StructureType) -> impl Iterator<Item = &'static str> {
    STRUCTURES.iter().filter(move |row| row.0 == structure).flat_map(|row| row.1.split_whitespace())
}
