"""Layout detection, header detection and type inference, shared by the readers."""
