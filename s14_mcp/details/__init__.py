"""What real use adds to idea.py: formats, limits and edge cases."""
