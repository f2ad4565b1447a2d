"""The types in which `tasks` describes a course function to the other stages."""
