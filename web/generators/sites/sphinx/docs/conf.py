project = "Shop"
extensions = ["myst_parser", "sphinx_design", "sphinx_copybutton"]
myst_enable_extensions = ["colon_fence"]
exclude_patterns = ["secret.md"]
html_theme = "furo"
html_theme_options = {"navigation_with_keys": True}

# The recipe goes here.
