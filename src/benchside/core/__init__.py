"""The types and storage that every other layer shares. Imports nothing but the standard library at load time."""
