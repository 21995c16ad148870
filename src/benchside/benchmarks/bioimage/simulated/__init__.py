"""Tasks drawn from a seed. Each module has `build(folder, rng)`, which writes `input/` and `truth/` there."""
