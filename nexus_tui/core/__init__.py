"""Everything the product knows and does, with no terminal or protocol attached."""
