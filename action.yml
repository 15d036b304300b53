name: seaworthy
description: Lint Kubernetes configuration against the base branch, and show what a pull request changes
branding: {icon: anchor, color: blue}

inputs:
  path:
    description: The project's folder
    default: .
  base:
    description: >-
      The revision to compare with. `auto` is the base of a pull request or merge group, and none on other events.
      With `none`, every finding is reported.
    default: auto
  fetch:
    description: Whether to download the charts, sources and schemas of both revisions, with a cache
    default: "true"
  fail-on:
    description: What fails the step besides errors, from `warning` and `unchecked`, separated by commas
    default: ""
  diff:
    description: Whether to write the diff to the job summary
    default: "true"
  diff-fail-on:
    description: What in the diff fails the step, from `hazard`, `rights`, `change` and `unchecked`
    default: ""
  sarif:
    description: A file to write all findings to, as SARIF
    default: ""
  charts:
    description: More folders to search for charts, one on each line
    default: ""
  binary:
    description: A seaworthy that is installed already. By default it is built from this action's source, and cached
    default: ""

outputs:
  status:
    description: 0 if all is well, 1 for findings, 2 if it could not run
    value: ${{ steps.check.outputs.status }}
  base:
    description: The commit that was compared with, if any
    value: ${{ steps.check.outputs.base }}
  diff-file:
    description: The diff as Markdown that fits a comment, if there is a base
    value: ${{ steps.check.outputs.diff-file }}
  sarif-file:
    description: The SARIF file, if one was written
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" plan
      env:
        INPUT_BINARY: ${{ inputs.binary }}

    - id: built
      if: inputs.binary == ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.build-folder }}
        key: ${{ steps.plan.outputs.build-key }}
    - if: inputs.binary == '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" build
    # Saved now, because a job that fails saves nothing at its end.
    - if: inputs.binary == '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.build-folder }}
        key: ${{ steps.plan.outputs.build-key }}

    - id: sources
      if: inputs.fetch == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.sources-folder }}
        key: ${{ steps.plan.outputs.sources-prefix }}
        restore-keys: ${{ steps.plan.outputs.sources-prefix }}

    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" check
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_CHARTS: ${{ inputs.charts }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_DIFF_FAIL_ON: ${{ inputs.diff-fail-on }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SARIF: ${{ inputs.sarif }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}

    # The key is a digest of the cache's content, so it is saved only if something was downloaded.
    - if: ${{ !cancelled() && steps.check.outputs.sources-key && steps.check.outputs.sources-key != steps.sources.outputs.cache-matched-key }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.plan.outputs.sources-folder }}
        key: ${{ steps.check.outputs.sources-key }}
