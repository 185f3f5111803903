"""Optional reading: the adapters and the plumbing, in a folder for each job."""
