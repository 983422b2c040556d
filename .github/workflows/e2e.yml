name: e2e

on:
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: e2e-${{ github.ref }}
  cancel-in-progress: true

jobs:
  e2e:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"

      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "25"

      - name: Get Maven 3.10, with the runner's own Maven
        run: |
          mvn --batch-mode --quiet dependency:copy -Dartifact=org.apache.maven:apache-maven:3.10.3:tar.gz:bin \
            -DoutputDirectory="$RUNNER_TEMP"
          tar -xzf "$RUNNER_TEMP/apache-maven-3.10.3-bin.tar.gz" -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/apache-maven-3.10.3/bin" >>"$GITHUB_PATH"

      - run: make e2e

      - name: Upload the history, the reports and the logs
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: spot-chaos
          path: spot-chaos-out/
