"""The reference tools, each with its fastest settings that give the same result.

Each imports its package when called, and raises ImportError if that is missing. A report shows
each function's docstring as the tool's settings.
"""
