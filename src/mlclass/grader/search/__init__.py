"""Search: find the task and the calling convention under which a function does best."""
