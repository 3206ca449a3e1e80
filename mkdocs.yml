site_name: Earmark
site_description: Evaluate audio language models, from the first run to the table in your paper.
site_dir: build/site
strict: true
use_directory_urls: false  # so that the pages also open straight from the disk
hooks: [tools/docs/hooks.py]
watch: [README.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the system's fonts, so that nothing is fetched from another host
  logo: assets/icon.svg
  favicon: assets/icon.svg
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light mode}
extra_css: [assets/site.css]

markdown_extensions:
  - tables
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # the anchors that GitHub makes
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - attr_list

nav:
  - Start here:
      - Overview: index.md
      - Install: install.md
      - Tutorial: tutorial.md
      - Glossary: glossary.md
      - Troubleshooting: troubleshooting.md
  - Run a model:
      - models.md
      - endpoints.md
      - transformers.md
      - realtime.md
      - scale.md
  - Score replies:
      - predictions.md
      - scoring.md
      - reader.md
      - judge.md
      - judge-check.md
  - Write the paper:
      - suites.md
      - compare.md
      - tables.md
      - reports.md
      - diagnose.md
  - Share results:
      - app.md
      - export.md
  - Benchmarks:
      - mmsu.md
      - hpsu.md
      - HumDial:
          - humdial.md
          - humdial-duplex.md
          - humdial-emotion.md
      - MHB:
          - mhb.md
          - mhb-rebuild.md
      - mmau.md
      - mmar.md
      - benchmark-files.md
      - own-data.md
      - build.md
  - Reference:
      - terminal.md
      - cli.md
      - python.md
      - formats.md
      - tested.md
  - Change Earmark:
      - extending.md
      - architecture.md
      - contributing.md
