"""Reading a provider's response as a completion, with its entropy and its cost."""
