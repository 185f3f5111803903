"""What several chapters need. Each file is given an agent, and knows no chapter."""
