"""Agent episodes, each run as an Inspect sample. Importing a module here imports Inspect."""
