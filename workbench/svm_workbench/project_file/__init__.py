"""The project file (.svmproj), which docs/projects.md describes. No Qt."""
