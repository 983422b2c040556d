name: Spot chaos drill
description: Rehearse the loss of a spot node against your service, and fail unless it drains.
branding:
  icon: zap
  color: orange

inputs:
  manifests:
    description: Files, folders, a Kustomization or a Helm chart, one a line. With none, the drills of spot-chaos.toml run.
    default: ""
  args:
    description: More options for `spot-chaos run`. Quote as in a shell; nothing is expanded.
    default: ""
  out:
    description: The folder for the history, the reports and the logs.
    default: spot-chaos-out
  artifact-name:
    description: The name to upload that folder under. Each job of a matrix needs its own.
    default: spot-chaos

runs:
  using: composite
  steps:
    # The job's own Python stays as it is, so each step below has to say where this one's libpython is.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.15"
        update-environment: false

    - id: install
      name: Install spot-chaos
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PACKAGE: ${{ github.action_path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/spot-chaos"
        "$RUNNER_TEMP/spot-chaos/bin/python" -m pip install --quiet "$PACKAGE"

    - id: drill
      name: Run the drill
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        DRILL_MANIFESTS: ${{ inputs.manifests }}
        DRILL_ARGS: ${{ inputs.args }}
        DRILL_OUT: ${{ inputs.out }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        exec "$RUNNER_TEMP/spot-chaos/bin/python" -I -c '
        import os, shlex, sys
        program = sys.argv[1]
        options = ["--out", os.environ["DRILL_OUT"], *shlex.split(os.environ["DRILL_ARGS"])]
        manifests = [line.strip() for line in os.environ["DRILL_MANIFESTS"].splitlines() if line.strip()]
        os.execv(program, [program, "run", *options, "--", *manifests])
        ' "$RUNNER_TEMP/spot-chaos/bin/spot-chaos"

    - name: Upload the history, the reports and the logs
      if: always() && steps.install.outcome == 'success'
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ inputs.out }}

    - name: Remove the cluster
      if: always() && steps.install.outcome == 'success'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$RUNNER_TEMP/spot-chaos/bin/spot-chaos" down
