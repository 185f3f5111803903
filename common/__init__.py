"""The kernel that every chapter stands on. Read loop.py, then agent.py, then tools.py."""
