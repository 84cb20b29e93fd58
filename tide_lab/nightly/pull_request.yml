# Save as .github/workflows/gate-$suite.yml. Commit the runs that `tide-lab baseline` names.
# A pull request from a fork gets no secrets, so with a paid model it fails with no score.
name: Gate $suite
on: pull_request
concurrency:
  group: gate-$suite-${{ github.ref }}
  cancel-in-progress: true
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: ./$folder
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: $install
      - run: if [ -n "$KEY" ]; then mkdir -p data; printf %s "$KEY" > data/masking.key; fi
        env:
          KEY: ${{ secrets.TIDE_LAB_MASKING_KEY }}  # needed if the agent passes its tools a masked value of its own
      - run: |
          runs=$(tide-lab replay-baseline $suite --name pull-request)
          tide-lab compare "${runs% *}" pull-request --gate --junit reports/gate.xml --markdown reports/gate.md
        env:
          $keys
      - if: always()
        run: if [ -f reports/gate.md ]; then cat reports/gate.md >> "$GITHUB_STEP_SUMMARY"; fi
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gate
          path: ${folder}reports/gate.*
