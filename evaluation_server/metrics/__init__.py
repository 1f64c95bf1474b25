"""Scores for rankings and answers. `catalog` names them and `scorer` computes them."""
