"""What is stored and shown of a promise, and what it means for a session. `certify` has the rules that change it."""
