name: gfxctl
description: Check a project's AMD GPU target lists, and annotate the lines that are wrong or stale.
inputs:
  path:
    description: The folder to lint, from the root of the workspace.
    default: .
  lint:
    description: Run `gfxctl lint`.
    default: "true"
  strict:
    description: Fail on lint's warnings too.
    default: "false"
  baseline:
    description: A file that `gfxctl lint --json` printed earlier. Its findings are left out.
    default: ""
  sync:
    description: Run `gfxctl sync --check`, which needs a config with named lists.
    default: "false"
  config:
    description: The config file, if it is not in the root of the workspace.
    default: ""
runs:
  using: composite
  steps:
    # From this action's own checkout, so the pinned revision also pins the support data.
    - name: Install gfxctl
      shell: bash
      run: |
        python=python3
        if [ "$RUNNER_OS" = Windows ]; then python=python; fi
        "$python" -m venv "$RUNNER_TEMP/gfxctl"
        PATH="$RUNNER_TEMP/gfxctl/bin:$PATH"
        if [ "$RUNNER_OS" = Windows ]; then PATH="$(cygpath "$RUNNER_TEMP")/gfxctl/Scripts:$PATH"; fi
        python -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - name: Check the lists
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        LINT: ${{ inputs.lint }}
        STRICT: ${{ inputs.strict }}
        BASELINE: ${{ inputs.baseline }}
        SYNC: ${{ inputs.sync }}
        CONFIG: ${{ inputs.config }}
      run: |
        gfxctl="$RUNNER_TEMP/gfxctl/bin/gfxctl"
        if [ "$RUNNER_OS" = Windows ]; then gfxctl="$RUNNER_TEMP/gfxctl/Scripts/gfxctl"; fi
        flags=(--format github)
        if [ -n "$CONFIG" ]; then flags+=(--config "$CONFIG"); fi
        status=0
        if [ "$SYNC" = true ]; then "$gfxctl" sync --check "${flags[@]}" || status=$?; fi
        if [ "$STRICT" = true ]; then flags+=(--strict); fi
        if [ -n "$BASELINE" ]; then flags+=(--baseline "$BASELINE"); fi
        if [ "$LINT" = true ]; then "$gfxctl" lint "${flags[@]}" -- "$FOLDER" || status=$?; fi
        exit "$status"
