"""Export of models as LIBSVM files or Python scripts. The callers write the text to disk."""
