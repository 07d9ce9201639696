"""What the routes do. It knows nothing of HTTP."""
