"""Views of the judge's result: terminal, HTML, JSON, JUnit and GitHub."""
