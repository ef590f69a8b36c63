# Publishes a tag such as v0.3.0 to PyPI, by trusted publishing. See docs/maintainers/releasing.md.
name: Publish

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  # It runs the project's code and its dependencies, so it has no right to publish.
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install build twine
      - run: python -m build
      - run: twine check --strict dist/*
      - name: The tag is the package's version, and the changelog has that release
        run: |
          version=${GITHUB_REF_NAME#v}
          if [ ! -f "dist/gfxctl-$version.tar.gz" ]; then
            echo "::error::The tag $GITHUB_REF_NAME is not the version in src/gfxctl/__init__.py."
            exit 1
          fi
          if ! grep -qFx "## $version" CHANGELOG.md; then
            echo "::error::CHANGELOG.md has no heading for $version."
            exit 1
          fi
      - name: The wheel installs and answers outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          pip install "$GITHUB_WORKSPACE"/dist/*.whl
          gfxctl check gfx942 --for mfma
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment:
      name: pypi
      url: https://pypi.org/p/gfxctl
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
