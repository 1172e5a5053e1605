"""Reading data files into tables, and writing rows."""
