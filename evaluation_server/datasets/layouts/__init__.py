"""What the rows of a file mean: tables of questions or of outputs, linked tables, SQuAD and TREC."""
