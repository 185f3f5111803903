"""Chapter 8: compaction."""
