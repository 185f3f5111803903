"""Configuration, and opening an agent."""
