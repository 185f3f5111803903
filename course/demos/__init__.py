"""Playing a chapter's demo, or a mistake made on purpose."""
