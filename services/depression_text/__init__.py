"""Signs of depression in a post."""
