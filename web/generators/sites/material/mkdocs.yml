site_name: Shop
# Instant loading follows only the links that the sitemap has.
site_url: !ENV SITE_URL
draft_docs: secret.md
markdown_extensions:
  - admonition
  - attr_list
  - pymdownx.highlight: { anchor_linenums: true, line_spans: __span }
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
theme:
  name: material
  font: false
  features: [navigation.instant, navigation.footer, content.code.copy]
  palette:
    - { scheme: default, toggle: { icon: material/brightness-7, name: Dark } }
    - { scheme: slate, toggle: { icon: material/brightness-4, name: Light } }
  # The recipe goes here.
