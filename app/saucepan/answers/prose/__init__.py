"""Reading an answer in prose against its question, for the `words` matcher of `answer_kind: meaning`."""
