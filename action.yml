name: tonespell
description: Find spelling errors in Chinese and Vietnamese text, and annotate them.

inputs:
  paths:
    description: The files and directories to check, one per line.
    default: "."
  fail-on:
    description: >-
      The lowest severity that fails the step: info, warning, error or never. If empty, the config's fail-on applies,
      and without one any finding fails it.
    default: ""
  args:
    description: Further options of `tonespell check`, separated by whitespace.
    default: ""

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@v10.3.3
      with:
        enable-cache: false
    - shell: bash
      # Inputs reach the script only as variables, so that none can inject a command.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        read -r -a options <<< "--format github ${INPUT_ARGS//[$'\r\n']/ }"
        if [[ -n $INPUT_FAIL_ON ]]; then options+=("--fail-on=$INPUT_FAIL_ON"); fi
        options+=(--)
        while read -r path; do
          if [[ -n $path ]]; then options+=("$path"); fi
        done <<< "${INPUT_PATHS//$'\r'/}"
        uv tool run --python 3.14 --from "${GITHUB_ACTION_PATH}[formats]" tonespell check "${options[@]}"
