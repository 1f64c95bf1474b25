"""Decides whether this text is that text: what a reader sees of it, its tokens, and which words are alike."""
