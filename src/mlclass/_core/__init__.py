"""Infrastructure for reading, running and comparing code. It has no knowledge of the course."""
