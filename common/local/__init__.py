"""`--model local`: a small model on this machine. Start with aids.py."""
