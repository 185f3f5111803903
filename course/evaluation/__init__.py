"""`oneloop eval`: run agents on tasks, and judge what they did. Start with evaluate.py."""
