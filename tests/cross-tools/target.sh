# shellcheck shell=bash
# Sourced from the project's root, by the scripts that have cargo work for another platform.

# select_target aarch64|windows check|build
# Points cargo at the platform's standard library and at Debian's cross compilers. Sets `triple`, `binutils` (the prefix of
# their names), `sysroot_options`, and `cargo_options`, which has those and the target.
# shellcheck disable=SC2034
select_target() {
    local flavour='' sysroot name
    case $1 in
    aarch64)
        triple=aarch64-unknown-linux-gnu
        binutils=aarch64-linux-gnu-
        ;;
    windows)
        triple=x86_64-pc-windows-gnu
        binutils=x86_64-w64-mingw32-
        # The other flavour's C++ library has no threads, which glslang needs.
        flavour=-posix
        ;;
    *)
        echo "$0: there is no platform '$1': choose aarch64 or windows" >&2
        exit 2
        ;;
    esac
    sysroot=$(tests/cross-tools/standard-library "$triple" "$2")
    sysroot_options=()
    # Unlike the variable for flags, a configuration's array can hold a path with spaces.
    [[ -z $sysroot ]] || sysroot_options=(--config "target.$triple.rustflags=['--sysroot', '''$sysroot''']")
    cargo_options=(--target "$triple" "${sysroot_options[@]}")
    name=${triple//-/_}
    if [[ $2 == build ]]; then
        export "CARGO_TARGET_${name^^}_LINKER=${binutils}gcc$flavour"
        export "CC_$name=${binutils}gcc$flavour" "CXX_$name=${binutils}g++$flavour" "AR_$name=${binutils}ar"
    else
        # Nothing is linked, so the dependencies' C and C++ need not be compiled.
        export "CC_$name=true" "CXX_$name=true" "AR_$name=true"
    fi
}
