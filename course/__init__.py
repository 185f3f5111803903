"""The `oneloop` command and the docs generator. Only this package looks at every chapter."""
