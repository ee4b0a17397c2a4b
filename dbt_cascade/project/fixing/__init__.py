"""Edit a model's files where `check` has proved what they need, and change nothing else."""
