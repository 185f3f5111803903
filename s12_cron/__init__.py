"""Chapter 12: cron."""
