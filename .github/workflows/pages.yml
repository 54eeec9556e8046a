name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

concurrency:
  group: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # for the branch that the Colab buttons open, and the release of wheels
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: actions/cache@v6
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('book/chapters/03_*.py') }}
      - run: make
      - name: Keep this edition's wheel, for its notebooks once the site has moved on
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view editions >/dev/null 2>&1 ||
            gh release create editions --prerelease --title "The notebooks' wheels" \
              --notes "Each notebook installs the wheel of its own edition. Do not delete these."
          wheel=$(basename _build/html/wheels/*.whl)
          kept=$(gh release view editions --json assets --jq '.assets[].name')
          grep -qxF "$wheel" <<<"$kept" || gh release upload editions "_build/html/wheels/$wheel"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - id: deploy
        uses: actions/deploy-pages@v5
      - name: Push the site's notebooks, for the Colab buttons
        run: |
          cp _build/html/_sources/notebooks/*.ipynb notebooks/
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --all --allow-empty --message "Name the notebooks' edition and address"
          git push --force origin HEAD:refs/heads/published
