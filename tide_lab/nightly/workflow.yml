# Save as .github/workflows/nightly-$suite.yml. Commit the runs that `tide-lab baseline` names. The time is UTC.
name: Nightly $suite
on:
  schedule:
    - cron: "$when"
  workflow_dispatch:
concurrency: nightly-$suite
permissions:
  contents: read
jobs:
  nightly:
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
      - uses: actions/cache/restore@v4
        with:
          path: |
            ${folder}runs/night-*
            ${folder}runs/.nights
            ${folder}labels/verdicts
          key: nights-$suite-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nights-$suite-
      - run: tide-lab nightly $suite
        env:
          $keys
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: |
            ${folder}runs/night-*
            ${folder}runs/.nights
            ${folder}labels/verdicts
          key: nights-$suite-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        run: cat reports/nightly_$suite.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: ${folder}reports/*.html
