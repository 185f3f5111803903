"""Measurements. Each module prints its own figures: python -m benchmarks.NAME"""
