"""Read-only queries of the user's warehouse, through their own adapter and our macros."""
