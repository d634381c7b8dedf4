site_name: somscape
site_description: Kohonen maps and their relatives, from a messy table to explained segments
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
markdown_extensions: [tables]
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            heading_level: 3
            merge_init_into_class: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - index.md
  - kohonen-maps.md
  - Tutorials: [tutorials/accident-types.md, tutorials/customer-segments.md, tutorials/cells.md, tutorials/weather-types.md]
  - Tables: [files.md, tables.md, segments.md, life-cycle.md, sql.md, preparation.md, explorer.md, studio.md]
  - Models: [choosing.md, som.md, dynamic-maps.md, fields.md, documents.md, supervised.md, lab.md, large-data.md, moving.md]
  - Performance:
      - performance.md
      - performance/overall.md
      - performance/tables.md
      - performance/segments.md
      - performance/cells.md
      - performance/dynamic.md
      - performance/documents.md
      - performance/fields.md
      - performance/supervised.md
      - performance/lab.md
      - performance/explorer.md
      - performance/studio.md
      - performance/scale.md
      - experiments.md
  - Reference: [reference/commands.md, reference/python.md, model-files.md, architecture.md]
