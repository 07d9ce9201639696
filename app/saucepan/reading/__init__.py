"""From what agents return to what the core needs: an answer and an entropy for each."""
