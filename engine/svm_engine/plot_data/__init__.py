"""Computation of the arrays that the plots draw, independent of any GUI toolkit."""
