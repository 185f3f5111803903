"""The capstone: a whole agent in one file, which is checked from outside."""
