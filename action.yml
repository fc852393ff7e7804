name: Set up vkiln
description: Give a Linux job a Vulkan device that runs on the CPU

inputs:
  flags:
    description: Flags for `vkiln env`, such as `--timeout 60`
    default: ""
  cache-key:
    description: Tells apart the routine caches of a matrix's jobs
    default: default

outputs:
  manifest:
    description: Path of the driver's manifest
    value: ${{ steps.setup.outputs.manifest }}

runs:
  using: composite
  steps:
    - id: source
      name: Identify the build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$({ getconf GNU_LIBC_VERSION; find Cargo.* build.rs icd src -type f -exec sha256sum {} + | sort; } | sha256sum)
        echo "key=vkiln-$RUNNER_ARCH-${hash:0:32}" >>"$GITHUB_OUTPUT"

    - name: Cache the command
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/vkiln/command
        key: ${{ steps.source.outputs.key }}-command

    # An entry is never rewritten, so each run saves a new one and restores the latest.
    - name: Cache compiled routines
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/vkiln/routines
        key: ${{ steps.source.outputs.key }}-${{ github.job }}-${{ inputs.cache-key }}-${{ github.run_id }}
        restore-keys: ${{ steps.source.outputs.key }}-${{ github.job }}-${{ inputs.cache-key }}-

    - id: setup
      name: Select the driver
      shell: bash
      env:
        SETUP_ROOT: ${{ runner.temp }}/vkiln
        SETUP_FLAGS: ${{ inputs.flags }}
      run: '"$GITHUB_ACTION_PATH/packaging/github-setup"'
