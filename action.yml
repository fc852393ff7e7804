name: Set up vkiln
description: Give a job on Linux or Windows a Vulkan device that runs on the CPU

inputs:
  flags:
    description: Flags for `vkiln env`, such as `--timeout 60`
    default: ""
  opengl:
    description: Send OpenGL programs to vkiln too, and install the parts of Mesa that this needs. Only on Linux
    default: "false"
  run:
    description: The tests, as a bash script. It fails unless they use vkiln, and its routines are kept even if it fails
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
      env:
        SETUP_CACHE_KEY: ${{ inputs.cache-key }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        runtime=$([[ $RUNNER_OS == Windows ]] || getconf GNU_LIBC_VERSION)
        hash=$({ echo "$runtime"; find Cargo.* build.rs icd src -type f -exec sha256sum {} + | sort; } | sha256sum)
        key=vkiln-$RUNNER_OS-$RUNNER_ARCH-${hash:0:32}
        printf '%s\n' "key=$key" "routines=$key-$GITHUB_JOB-$SETUP_CACHE_KEY-" >>"$GITHUB_OUTPUT"

    # actions/cache saves only at the end of a job that succeeds, so these steps restore and save for themselves.
    - id: command
      name: Restore the command
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/vkiln/command
        key: ${{ steps.source.outputs.key }}-command

    - name: Build the command
      if: steps.command.outputs.cache-hit != 'true'
      shell: bash
      env:
        SETUP_ROOT: ${{ runner.temp }}/vkiln
      run: '"$GITHUB_ACTION_PATH/packaging/github-build"'

    - name: Save the command
      if: steps.command.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/vkiln/command
        key: ${{ steps.source.outputs.key }}-command

    - name: Restore compiled routines
      if: inputs.run != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/vkiln/routines
        key: ${{ steps.source.outputs.routines }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.source.outputs.routines }}

    # A composite action has no step of its own at the end of the job, so for tests in later steps this must do.
    - name: Cache compiled routines
      if: inputs.run == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/vkiln/routines
        key: ${{ steps.source.outputs.routines }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.source.outputs.routines }}

    - id: setup
      name: Select the driver
      shell: bash
      env:
        SETUP_ROOT: ${{ runner.temp }}/vkiln
        SETUP_FLAGS: ${{ inputs.flags }}
        SETUP_OPENGL: ${{ inputs.opengl }}
      run: '"$GITHUB_ACTION_PATH/packaging/github-setup"'

    - name: Run the tests
      if: inputs.run != ''
      shell: bash
      env:
        SETUP_SCRIPT: ${{ inputs.run }}
      run: vkiln run --require-use --no-client-settings -- bash -eo pipefail -c "$SETUP_SCRIPT"

    # An entry is never rewritten, so each run saves a new one and restores the latest.
    - name: Save compiled routines
      if: always() && inputs.run != '' && steps.setup.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/vkiln/routines
        key: ${{ steps.source.outputs.routines }}${{ github.run_id }}-${{ github.run_attempt }}
