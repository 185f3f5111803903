site_name: One Loop
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
plugins:
  - search
markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }
validation:
  links:
    not_found: warn
    anchors: warn
    absolute_links: warn
    unrecognized_links: warn
