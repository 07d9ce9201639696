"""The answer kind `meaning`: answers in prose, and the two matchers that compare them."""
