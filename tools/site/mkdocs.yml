site_name: tensorwire
docs_dir: ../../build/site-pages
site_dir: ../../build/site
use_directory_urls: false  # So that the site opens without a web server.

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../../src/python]
          options:
            allow_inspection: false
            annotations_path: source
            extensions: [client_methods.py]
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_signature_annotations: true
            show_source: false

nav:
  - Overview: README.md
  - Guides:
      - docs/install.md
      - docs/tensors.md
      - docs/serving.md
      - docs/testing.md
      - docs/training.md
      - docs/datasets.md
      - docs/runs.md
      - docs/weights.md
      - docs/gates.md
      - docs/dialects.md
      - docs/streams.md
  - Reference:
      - Python API: api/python.md
      - C++ API: api/cpp/index.html
      - docs/command.md
      - docs/formats.md
      - docs/archive-format.md
      - docs/messages.md
      - docs/server.md
      - docs/cpp.md
      - docs/python.md
      - docs/limits.md
  - Project:
      - docs/performance.md
      - CHANGELOG.md
      - docs/architecture.md
