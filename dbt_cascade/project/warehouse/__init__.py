"""Read-only questions to the user's warehouse, through their own adapter and our macros."""
