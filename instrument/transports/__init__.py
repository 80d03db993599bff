"""Links that move bytes. They know nothing of commands."""
