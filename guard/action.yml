name: agentmem guards
description: Fails when a change touches a file under a block guard, and annotates warn guards.

inputs:
  base:
    description: A commit or branch to compare with. Empty means what the event adds.
    default: ""
  allow:
    description: Ids of the guards that this change is meant to cross, with commas or spaces.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    # -I keeps the checkout's own modules, such as a venv.py, from being imported.
    - name: Install agentmem
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}/..
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/agentmem"
        scripts=bin
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; fi
        "$RUNNER_TEMP/agentmem/$scripts/python" -I -m pip install --quiet "$SOURCE"

    - name: Check the guards
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        ALLOW: ${{ inputs.allow }}
      run: |
        head=$(git rev-parse HEAD)
        base=${BASE:-$EVENT_BASE}
        # A pull request is checked out as a merge into its base. A new branch has zeros for one.
        if [ -z "$BASE" ] && [ "$GITHUB_EVENT_NAME $head" = "pull_request $GITHUB_SHA" ]; then base=""; fi
        if [ -z "${base//0/}" ]; then depth=--depth=2; else depth=--unshallow; fi
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags "$depth" origin "$head"
        fi
        if [ -z "${base//0/}" ]; then
          base="HEAD^1"
        elif ! git rev-parse --quiet --verify --end-of-options "$base^{commit}" > /dev/null; then
          git fetch --quiet --no-tags --end-of-options origin "${base#origin/}"
          base=$(git rev-parse FETCH_HEAD)
        fi

        arguments=(--github "--base=$base")
        set -f
        for id in ${ALLOW//,/ }; do arguments+=("--allow=$id"); done
        scripts=bin
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; fi
        "$RUNNER_TEMP/agentmem/$scripts/agentmem" guard-check "${arguments[@]}"
