"""The cached stages from tables and a configuration to a validated result."""
