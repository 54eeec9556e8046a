"""Results as text, Markdown, LaTeX, HTML and cards. All that a report says is worded here."""
