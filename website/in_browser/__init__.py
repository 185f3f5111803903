"""What runs in the page's worker, on Pyodide, beside the unchanged kernel and chapters."""
