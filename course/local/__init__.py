"""Getting the local model: downloading it, or building it from its maker's weights."""
