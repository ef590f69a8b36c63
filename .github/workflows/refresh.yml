# Reads upstream's new releases, and opens a pull request with what they change. See docs/maintainers/refresh.md.
# In the repository's settings, allow GitHub Actions to create pull requests.
name: Refresh the data

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: refresh

jobs:
  # This job runs Triton's wheels, so it has no right to write.
  read:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    outputs:
      failed: ${{ steps.read.outputs.failed }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Triton up to 3.4 brings no linker.
      - run: pip install -e '.[test]' && sudo apt-get update && sudo apt-get install -y lld
      - id: read
        name: Read every source, and keep what was read if one fails or time runs out
        run: |
          mkdir "$RUNNER_TEMP/proposal"
          timeout 300m python -m tools.refresh >"$RUNNER_TEMP/read.txt" 2>"$RUNNER_TEMP/errors.txt" \
            || echo "failed=true" >>"$GITHUB_OUTPUT"
          cat "$RUNNER_TEMP/read.txt" "$RUNNER_TEMP/errors.txt"
          python -m tools.refresh --offline
      - name: List the answers that change
        run: |
          git add src/gfxctl/data docs/evidence.md
          git diff --cached --binary >"$RUNNER_TEMP/proposal/data.patch"
          test -s "$RUNNER_TEMP/proposal/data.patch" || exit 0
          # Each of these exits with 1 when it has something to say.
          python -m tools.lint_data >"$RUNNER_TEMP/lint.txt" 2>&1 || true
          python -m tools.compare_release --release HEAD --show '^verdict status' \
            >"$RUNNER_TEMP/answers.txt" 2>&1 || true
          # GitHub takes 65,536 characters. Indented, upstream's text is shown as text.
          section() {
            test -s "$2" || return 0
            printf '### %s\n\n' "$1"
            tr -d '\r' <"$2" | sed 's/^/    /' \
              | awk -v most="$3" '(size += length + 1) > most { print "    (cut)"; exit } 1'
            echo
          }
          {
            section "What could not be read" "$RUNNER_TEMP/errors.txt" 8000
            section "What the lint finds" "$RUNNER_TEMP/lint.txt" 4000
            section "What was read" "$RUNNER_TEMP/read.txt" 8000
            section "Answers that change" "$RUNNER_TEMP/answers.txt" 40000
          } >"$RUNNER_TEMP/proposal/body.md"
      - uses: actions/upload-artifact@v4
        with:
          name: proposal
          path: ${{ runner.temp }}/proposal

  propose:
    needs: read
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          name: proposal
          path: ${{ runner.temp }}/proposal
      - name: Open the pull request, or update the one that is open
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          test -s "$RUNNER_TEMP/proposal/data.patch" || exit 0
          git switch -c refresh-data
          git apply --index --include='src/gfxctl/data/*.toml' --include='src/gfxctl/data/*.txt' \
            --include=docs/evidence.md "$RUNNER_TEMP/proposal/data.patch"
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit -m "Read upstream's new releases"
          git push --force origin refresh-data
          body=$RUNNER_TEMP/proposal/body.md
          open=$(gh pr list --head refresh-data --json number --jq '.[0].number // empty')
          if [ -n "$open" ]; then
            gh pr edit "$open" --body-file "$body"
          else
            gh pr create --head refresh-data --title "Read upstream's new releases" --body-file "$body"
          fi
      - name: Fail if a source could not be read
        env:
          FAILED: ${{ needs.read.outputs.failed }}
        run: test -z "$FAILED"
