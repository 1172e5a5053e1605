"""Controllers: user actions become edits and jobs, and job results update the document."""
