"""Discovery: find the functions of a submission and their call graph, without running code."""
