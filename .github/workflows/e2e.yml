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

      - run: make e2e

      - name: Upload the history, the reports and the logs
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: spot-chaos
          path: spot-chaos-out/
