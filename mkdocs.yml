site_name: scoresweep
site_description: Exact classifier metrics at compiled speed
site_dir: build/site
exclude_docs: /tools/
hooks: [docs/tools/pages.py]
watch: [README.md, CONTRIBUTING.md, examples, src]

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - differences.md
      - reports.md
      - tasks.md
      - thresholds.md
      - calibration.md
      - ranking.md
      - plots.md
      - adding-a-metric.md
      - uncertainty.md
      - large-data.md
      - dask.md
      - command.md
      - recipes.md
  - Reference:
      - metrics.md
      - api.md
      - limits.md
      - performance.md
      - CHANGELOG.md
  - Development:
      - CONTRIBUTING.md
      - architecture.md
not_in_nav: |
  /reference/
  /source/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Pygments colours the code, so that the site fetches nothing from elsewhere.
theme:
  name: readthedocs
  highlightjs: false
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc:
      # The same anchors as GitHub gives the Markdown files.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/tools/docstrings.py]
            filters: ["!^_"]
            heading_level: 1
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_heading: true
            show_source: false
