"""Starting a chapter from the command line: its workspace, its demo, and its prompts."""
